import { inspect } from "node:util";
import { type Capability, type ErrorCode, type Isolation, supports } from "@sandport/core";
import { expect } from "vitest";
import { BACKEND_WORDS } from "../faults/faults.ts";
import { ALWAYS } from "../faults/wire.ts";
import type { AnyProvider, AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { tally } from "../suite/witnesses.ts";
import { IMPATIENT } from "./delivery.ts";
import { KiB } from "./samples.ts";

type Misuse = readonly [named: string, call: (box: AnySandbox, provider: AnyProvider) => unknown];

/** Each misuse fails with `code`, in words that name it, and none sends a request. */
async function expectRefusals(t: Trial, code: ErrorCode, misuses: readonly Misuse[]): Promise<void> {
  const provider = t.provider();
  const box = provider.connect((await t.box()).ref);
  for (const [named, call] of misuses) {
    const error = await failure(() => call(box, provider), code, { effect: "none", retryable: false });
    expect(error.message).toContain(named);
  }
  expect(t.wire.calls.map(({ operation }) => operation)).toEqual([]);
}

const USES: Readonly<Record<Capability, readonly Misuse[]>> = {
  image: [["image", (_, provider) => provider.create({ image: "busybox" })]],
  resources: [
    ["cpus", (_, provider) => provider.create({ cpus: 1 })],
    ["memoryMb", (_, provider) => provider.create({ memoryMb: 512 })],
  ],
  egress: [["egress", (_, provider) => provider.create({ egress: "deny" })]],
  egressDomains: [["egress", (_, provider) => provider.create({ egress: { domains: ["example.com"] } })]],
  secrets: [
    ["secrets", (_, provider) => provider.create({ secrets: { TOKEN: { value: "x", domains: ["example.com"] } } })],
  ],
  ports: [
    ["ports", (_, provider) => provider.create({ ports: [80] })],
    ["port", (box) => box.port(80)],
  ],
  mounts: [["mounts", (_, provider) => provider.create({ mounts: [{ hostPath: ".", path: "/mnt" }] })]],
  pause: [
    ["pause", (box) => box.pause()],
    ["resume", (box) => box.resume()],
  ],
  snapshots: [
    ["snapshot", (box) => box.snapshot()],
    ["snapshot", (_, provider) => provider.create({ snapshot: "any" })],
    ["deleteSnapshot", (_, provider) => provider.deleteSnapshot("any")],
    ["listSnapshots", (_, provider) => provider.listSnapshots()],
  ],
  list: [["list", (_, provider) => provider.list()]],
  endWithProcess: [["endWithProcess", (_, provider) => provider.create({ endWithProcess: true })]],
  extend: [
    ["from", (box) => box.extend(60_000)],
    ["idleTimeoutMs", (_, provider) => provider.create({ idleTimeoutMs: 60_000 })],
  ],
  labels: [["labels", (_, provider) => provider.create({ labels: { a: "b" } })]],
};
const CAPABILITIES = Object.keys(USES) as Capability[];
const WEAKEST_FIRST: readonly Isolation[] = ["namespaces", "container", "gvisor", "microvm"];
const BAD_IDS = ["../x", "a/b", "", "a b", "a?b", "a#b", "..", "a%2Fb", "a\n", "$(id)"];
const LONG_TEXT = `../ é/?#%$'"\n🙂`.padEnd(256, "x");

export const validationCases: readonly Case[] = [
  pin("V1", "an empty command is refused", (t) =>
    expectRefusals(
      t,
      "INVALID_INPUT",
      ["", [], [""]].map((command) => ["command", (box) => box.run(command)]),
    ),
  ),
  pin("V1", "NUL is refused in an argument, a path and an env value", (t) =>
    expectRefusals(t, "INVALID_INPUT", [
      ["command", (box) => box.run("a\0b")],
      ["command", (box) => box.start(["echo", "a\0b"])],
      ["cwd", (box) => box.run("true", { cwd: "a\0b" })],
      ["env", (box) => box.run("true", { env: { A: "a\0b" } })],
      ["path", (box) => box.files.read("a\0b")],
      ["path", (box) => box.files.write("a\0b", "text")],
    ]),
  ),
  pin("V1", "a bad env name is refused", (t) =>
    expectRefusals(
      t,
      "INVALID_INPUT",
      ["", "1A", "A=B", "A B", "A;id"].flatMap((name): Misuse[] => [
        ["env", (box) => box.run("true", { env: { [name]: "x" } })],
        ["env", (_, provider) => provider.create({ env: { [name]: "x" } })],
      ]),
    ),
  ),
  pin("V1", "a time that is zero, negative or NaN is refused", (t) =>
    expectRefusals(
      t,
      "INVALID_INPUT",
      [0, -1, Number.NaN].flatMap((ms): Misuse[] => [
        ["timeoutMs", (box) => box.run("true", { timeoutMs: ms })],
        ["timeoutMs", (box) => box.job("any").waitFor({ log: "x", timeoutMs: ms })],
        ["ttlMs", (_, provider) => provider.create({ ttlMs: ms })],
        ["retryMs", () => t.provider({ budgets: { retryMs: ms } })],
      ]),
    ),
  ),
  pin("V1", "a time above 2^31 ms does not fire at once", async (t) => {
    const running = (await t.box()).run("sleep 0.3; echo done", { timeoutMs: 2 ** 31 + 1 });
    const outcome = await running.then(
      ({ stdout }) => stdout,
      (error: { code?: string }) => error.code,
    );
    expect(["done\n", "LIMIT_EXCEEDED", "INVALID_INPUT"]).toContain(outcome);
  }),
  pin("V1", "input past a documented limit is LIMIT_EXCEEDED", (t) =>
    expectRefusals(t, "LIMIT_EXCEEDED", [
      ["command", (box) => box.run(["echo", "x".repeat(128 * KiB)])],
      ["env", (box) => box.run("true", { env: { A: "x".repeat(128 * KiB) } })],
      ["name", (_, provider) => provider.get({ name: "x".repeat(257) })],
    ]),
  ),

  pin("V2", "whatever needs a capability that the provider lacks is UNSUPPORTED", (t) => {
    const lacking = CAPABILITIES.filter((capability) => !t.driver.capabilities.includes(capability));
    return expectRefusals(
      t,
      "UNSUPPORTED",
      lacking.flatMap((capability) => USES[capability]),
    );
  }),
  pin("V2", "an unknown option is UNSUPPORTED, not dropped", (t) => {
    const unknown = { tenantKey: "a" } as never;
    return expectRefusals(t, "UNSUPPORTED", [
      ["tenantKey", (_, provider) => provider.create(unknown)],
      ["tenantKey", (_, provider) => provider.getOrCreate({ name: "a" }, unknown)],
      ["tenantKey", (box) => box.run("true", unknown)],
      ["tenantKey", (box) => box.files.write("a", "b", unknown)],
      ["tenantKey", (box) => box.terminate(unknown)],
      ["tenantKey", () => t.provider(unknown)],
    ]);
  }),

  pin("V3", "an id that could address something else is refused", (t) =>
    expectRefusals(
      t,
      "INVALID_INPUT",
      BAD_IDS.flatMap((id): Misuse[] => [
        ["id", (_, provider) => provider.get(id)],
        ["id", (_, provider) => provider.terminate(id)],
        ["id", (box) => box.job(id).poll()],
      ]),
    ),
  ),
  pin("V3", "a name may be any text of 256 characters", async (t) => {
    const provider = t.provider();
    const { sandbox } = await provider.getOrCreate({ name: LONG_TEXT });
    expect(await t.provider().get({ name: LONG_TEXT })).toMatchObject({ id: sandbox.id });
    expect(await provider.get({ name: LONG_TEXT.replace(/x$/, "y") })).toBeUndefined();
  }),
  pin("V3", "an idempotency key may be any text of 256 characters", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const runs = tally(box);
    for (const idempotencyKey of [LONG_TEXT, LONG_TEXT, LONG_TEXT.replace(/x$/, "y"), "workload"]) {
      expect((await box.run(runs.mark, { idempotencyKey })).jobId).toMatch(/^(?!workload$)[\w-]+$/);
    }
    expect(await runs.count()).toBe(3);
  }),

  pin("V4", "every capability is claimed or denied, and supports agrees", async (t) => {
    const [provider, box] = [t.provider(), await t.box()];
    expect(Object.keys(provider.capabilities).sort()).toEqual(CAPABILITIES.toSorted());
    for (const capability of CAPABILITIES) {
      const claimed = t.driver.capabilities.includes(capability);
      const answers = [provider.capabilities[capability], supports(provider, capability), supports(box, capability)];
      expect(answers, capability).toEqual([claimed, claimed, claimed]);
    }
  }),
  pin("V4", "traits describe the backend, and only section B lacks recovery", async (t) => {
    const { name, traits, capabilities } = t.provider();
    expect(WEAKEST_FIRST).toContain(traits.isolation);
    expect(traits.recovery).toBe(name !== "gcp:plain-agent");
    expect(traits.maxTtlMs).toBeGreaterThan(0);
    expect(capabilities.egress ? ["deny"] : ["deny", "allow", "unknown"]).toContain(traits.defaultEgress);
  }),
  pin("V4", "the sandbox is isolated: no host process and no host file is within reach", async (t) => {
    const [box, folder] = [await t.box(), await t.hostFolder()];
    const { stdout } = await box.run(`[ -e ${folder} ] && echo file; cat /proc/${process.pid}/cmdline`);
    expect(stdout).not.toMatch(/^file/);
    expect(stdout).not.toContain(process.argv[1]);
  }),
  pin("V4", "an image that is asked for is the one that the backend runs", { needs: ["image"] }, async (t) => {
    const signal = AbortSignal.timeout(120_000);
    const image = (await t.driver.get((await t.box()).id, signal))?.image;
    expect(image, "the driver's record of the default image").toBeTypeOf("string");
    const box = await t.provider().create({ image });
    expect(t.wire.recorded("create")).toMatchObject([{ input: { image } }]);
    expect(await t.driver.get(box.id, signal)).toMatchObject({ image });
  }),

  pin("V5", "requireIsolation refuses anything weaker, and names what would do", async (t) => {
    const provider = t.provider();
    const rank = WEAKEST_FIRST.indexOf(provider.traits.isolation);
    for (const requireIsolation of WEAKEST_FIRST.slice(rank + 1)) {
      const { message } = await failure(provider.create({ requireIsolation }), "UNSUPPORTED", { effect: "none" });
      expect(message).toContain(provider.name);
      expect(message.replaceAll(provider.name, "")).toMatch(/\w:\w/);
    }
    expect(t.wire.calls).toEqual([]);
    t.wire.inject("prepare create", "deny", ALWAYS);
    for (const requireIsolation of WEAKEST_FIRST.slice(0, rank + 1)) {
      await failure(provider.create({ requireIsolation }), "ACCESS_DENIED");
    }
  }),

  pin("V6", "an error keeps the backend's own words in its cause", async (t) => {
    t.wire.inject("create", "deny");
    const error = await failure(t.provider().create(), "ACCESS_DENIED", { effect: "none", retryable: false });
    expect(inspect(error.cause)).toContain(BACKEND_WORDS);
  }),
  pin("V6", "whatever a driver throws, the caller gets a SandboxError", async (t) => {
    const { id } = await t.box();
    t.wire.inject("*", () => Promise.reject(new TypeError("a driver's bug")), ALWAYS);
    await failure(t.provider(IMPATIENT).terminate(id), "UNEXPECTED_RESPONSE", { effect: "unknown" });
  }),
  pin("V6", "no error, event or ref holds an env value, a command or a file's content", async (t) => {
    const box = await t.box(IMPATIENT);
    const secret = t.unique("secret");
    await sh(box, `mkdir -p folder`);
    const env = { TOKEN: secret };
    const errors: unknown[] = [
      await failure(box.run(["no-such-program", secret], { env }), "COMMAND_NOT_FOUND"),
      await failure(box.run("true", { env: { TOKEN: `${secret}\0` } }), "INVALID_INPUT"),
      await failure(box.files.write("folder", secret), "GUEST_REFUSED"),
    ];
    t.wire.inject("*", "garble-reply", ALWAYS);
    errors.push(await box.run(`echo ${secret}`, { env }).then(() => "no channel to break", String));
    errors.push(await box.files.write(t.unique(), secret).catch((error: unknown) => error));
    const told = inspect([errors, t.events, box.ref], { depth: null, showHidden: true, maxStringLength: null });
    expect(told).not.toContain(secret);
  }),
];
