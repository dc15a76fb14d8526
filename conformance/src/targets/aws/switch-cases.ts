import { BedrockAgentCore, type BedrockAgentCoreClientConfig } from "@aws-sdk/client-bedrock-agentcore";
import { AWS_SWITCHES, type AwsEmulator, type AwsSwitches } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { type Case, pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { tally } from "../../suite/witnesses.ts";
import type { AwsBackend } from "./backend.ts";

type Probe = (t: Trial<AwsBackend>) => Promise<void>;

/** These touch every command, so a column of their own runs with all of them turned. */
export const OTHER_TERMINAL: Partial<AwsSwitches> = {
  outputCap: 65_536,
  headers: "at-once",
  results: "many-events",
  shell: "sh",
  setsid: "escapes",
  fileReads: "blob",
  hangUp: "is-stopped",
};

const patiently = (): AbortSignal => AbortSignal.timeout(60_000);

/** One case for each setting of a switch. */
function underEach(name: keyof AwsSwitches, line: string, title: string, probe: Probe): Case<AwsBackend>[] {
  return AWS_SWITCHES[name].map((setting) =>
    pin<AwsBackend>(line, `${title} (${name}: ${setting})`, { alone: true }, async (t) => {
      const { switches } = t.backend.service.account;
      const before = switches[name];
      t.defer(() => Object.assign(switches, { [name]: before }));
      Object.assign(switches, { [name]: setting });
      await probe(t);
    }),
  );
}

/** The cases of one column share a session that was stopped behind its handle's back. */
const stoppedRefs = new WeakMap<AwsBackend, string>();

const staysGone: Probe = async (t) => {
  if (!stoppedRefs.has(t.backend)) {
    const { id, ref } = await t.provider().create();
    await t.driver.delete(id, patiently());
    stoppedRefs.set(t.backend, ref);
  }
  const provider = t.provider();
  const box = provider.connect(stoppedRefs.get(t.backend) as string);
  await failure(box.run("true"), "SANDBOX_GONE", { effect: "none" });
  expect(t.wire.count("delete")).toBe(0);
  for (const id of [box.id, "01NEVERISSUED"]) {
    expect(await provider.get(id)).toBeUndefined();
    await provider.terminate(id);
  }
};

const findsItsName: Probe = async (t) => {
  const [provider, name] = [t.provider(), t.unique()];
  t.wire.inject("create", async ({ send }) => {
    t.backend.emulator.inject("drop-reply", { operation: "create" });
    return send();
  });
  const { sandbox } = await provider.getOrCreate({ name });
  t.adopt(sandbox.id);
  const other = await provider.getOrCreate({ name: `${name}-other` });
  expect(await provider.getOrCreate({ name })).toMatchObject({ created: false, sandbox: { id: sandbox.id } });
  expect((await provider.get({ name: `${name}-other` }))?.id).toBe(other.sandbox.id);
};

/** Another client holds `calls` of the session's calls until ours has been refused. */
const waitsForRoom =
  (calls: number): Probe =>
  async (t) => {
    const box = await t.box();
    const [runs, folder] = [tally(box), `/tmp/${t.unique()}`];
    await sh(box, `mkdir ${folder}`);
    // The gate opens from inside, since no call could get in to open it: a second after the last holder has come.
    const hold = `: >${folder}/$$; set -- ${folder}/*; [ $# -lt ${calls} ] || { sleep 1; : >${folder}.open; }
      until [ -e ${folder}.open ]; do sleep 0.2; done`;
    const channel = t.driver.channel?.(box.id);
    const holding = Array.from({ length: calls }, async () => {
      const request = { operation: "hold", script: hold, timeoutMs: 60_000 };
      await until("it has had its turn", () => channel?.run(request, patiently()).catch(() => undefined));
    });
    let held = true;
    const released = Promise.all(holding).finally(() => (held = false));
    let commands = 0;
    for (; held; commands++) await sh(box, runs.mark);
    await released;
    expect(await runs.count()).toBe(commands);
    expect(t.events.filter((event) => event.type === "retry" || event.type === "recovery")).not.toEqual([]);
  };

export const codeInterpreterSwitchCases: readonly Case<AwsBackend>[] = [
  ...underEach("deadSession", "L10", "a stopped session is gone", staysGone),
  ...underEach("unknownSession", "L5", "an id that was never issued is no sandbox", staysGone),
  ...underEach("terminatedSessions", "L5", "a stopped session is no sandbox", staysGone),
  ...underEach("secondStop", "L9", "a second stop succeeds", staysGone),
  ...underEach("listOrder", "L3", "a token and a name are found", findsItsName).slice(1),
  ...underEach("listLagMs", "L7", "a token and a name are found", findsItsName).slice(1),
  ...underEach("tooManyCalls", "D1", "commands wait for room among a session's calls", waitsForRoom(10)),
  ...underEach("repeatedClientToken", "L3", "a start that arrives twice gives a working sandbox", async (t) => {
    const provider = t.provider({ scope: t.unique() });
    t.backend.emulator.inject("duplicate-request", { operation: "create" });
    expect(await sh(await provider.create(), "echo hi")).toBe("hi\n");
    const sessions = t.backend.service.account.switches.repeatedClientToken === "same-session" ? 1 : 2;
    await until("a twin, if any, is listed for gc", async () => (await provider.list()).length === sessions);
    for (const { id } of await provider.list()) t.adopt(id);
  }),
  ...underEach("stoppedMidCall", "D4", "a command whose session stops under it has no known outcome", async (t) => {
    const box = await t.provider().create();
    const started = `/tmp/${t.unique()}`;
    const running = failure(box.run(`: >${started}; sleep 600`), ["OUTCOME_UNKNOWN", "SANDBOX_GONE"]);
    await until("it runs", () => box.files.stat(started));
    await t.driver.delete(box.id, patiently());
    expect((await running).effect).not.toBe("none");
  }),
];

const outlastsIdling: Probe = async (t) => {
  const lifecycle = t.backend.service.runtimes.provided.settings.lifecycleConfiguration;
  const { idleRuntimeSessionTimeout } = lifecycle;
  lifecycle.idleRuntimeSessionTimeout = 0.2;
  const creating = t.provider().create({ ttlMs: 3000 });
  const box = await creating.finally(() => Object.assign(lifecycle, { idleRuntimeSessionTimeout }));
  await until("the machine has gone", async () => !(await t.exists(box.id)));
  expect(Date.now(), "when it went").toBeGreaterThanOrEqual(box.expiresAt.getTime() - 50);
};

const sharesNoIds: Probe = async (t) => {
  const { options } = t.backend.emulator as AwsEmulator<"agent-runtime">;
  const client = new BedrockAgentCore(options as BedrockAgentCoreClientConfig);
  t.defer(() => client.destroy());
  const idsOfNewSandbox = async (): Promise<string[]> => {
    const { id, generation } = await t.provider().create();
    const ask = async (request: object): Promise<Record<string, string>> => {
      const address = { agentRuntimeArn: options.runtimeArn, runtimeSessionId: id };
      const { response } = await client.invokeAgentRuntime({
        ...address,
        payload: JSON.stringify({ v: 1, ...request }),
      });
      return JSON.parse(String(await response?.transformToString()));
    };
    const { bootId } = await ask({ op: "health" });
    const { jobId } = await ask({ op: "jobStart", command: ["true"], timeoutMs: 60_000 });
    return [generation, bootId, jobId].map(String);
  };
  const [first, second] = await Promise.all([idsOfNewSandbox(), idsOfNewSandbox()]);
  expect(
    first.filter((id) => second.includes(id)),
    "the ids that both have",
  ).toEqual([]);
};

export const agentRuntimeSwitchCases: readonly Case<AwsBackend>[] = [
  ...underEach("untimedPing", "A1", "a machine outlasts the idle timeout until ttlMs, and then goes", outlastsIdling),
  ...underEach("defaultPlatform", "L10", "two machines share no generation, boot id or job id", sharesNoIds),
  ...underEach("whileBooting", "L7", "creates that race for a booting machine share it", async (t) => {
    const channel = t.driver.channel?.bind(t.driver);
    const [provider, name] = [t.provider(), t.unique()];
    t.wire.inject("identify", async ({ sandboxId, send }) => {
      const rival = { operation: "identify", script: ":", timeoutMs: 60_000 };
      const booting = channel?.(sandboxId as string).run(rival, patiently());
      await until("the rival's call has reached AWS", () => t.exists(sandboxId as string));
      return send().finally(() => booting);
    });
    const { sandbox, created } = await provider.getOrCreate({ name });
    expect([created, t.wire.hits, await sh(sandbox, "echo hi")]).toEqual([true, 1, "hi\n"]);
  }),
  ...underEach("stopWithNoMachine", "A3", "terminate is one stop, even with no machine", async (t) => {
    const id = `sandport1-once-${"0".repeat(32)}`;
    const before = t.backend.emulator.requests.length;
    await t.provider().terminate(id);
    expect(t.backend.emulator.requests.slice(before)).toMatchObject([{ operation: "delete" }]);
  }),
  ...underEach("runtimeCallCap", "D1", "commands wait for room among a session's calls", waitsForRoom(4)).slice(1),
];
