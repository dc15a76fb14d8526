import { readdir, readFile } from "node:fs/promises";
import { expect } from "vitest";
import { ALWAYS } from "../../faults/wire.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import { type KubernetesBackend, ownProvider, withContainer } from "./backend.ts";

const STATUS = "grep -E '^(NoNewPrivs|Seccomp|CapBnd):' /proc/self/status";

export const gvisorCase = pin<KubernetesBackend>("V5", "the kernel is gVisor's", async (t) => {
  expect(await sh(await t.box(), "dmesg")).toContain("gVisor");
});

export const restrictedCases = [
  pin<KubernetesBackend>("V4", "it runs as a plain user with no capability", async (t) => {
    expect(await sh(await t.box(), `id -u; ${STATUS}`)).toMatch(/^1000\nCapBnd:\s0+\nNoNewPrivs:\s1\nSeccomp:\s2\n$/);
  }),

  pin<KubernetesBackend>("R3", "it keeps its /var/tmp when options.pod sets the volumes", async (t) => {
    const box = await ownProvider(t, {
      pod: (spec) => ({ ...spec, volumes: [{ name: "own", emptyDir: {} }] }),
    }).create();
    expect(await sh(box, "ls -A /var/tmp")).toContain(".sandport-");
  }),
];

export const podCases = [
  pin<KubernetesBackend>("C5", "a pod has no token, no service links and no way to more privilege", async (t) => {
    const box = await t.box();
    const [, bounding = ""] = /^CapBnd:\s(\w+)\nNoNewPrivs:\s1\nSeccomp:\s2\n$/.exec(await sh(box, STATUS)) ?? [];
    const [chown, rawSockets] = [1n << 0n, 1n << 13n];
    expect(BigInt(`0x${bounding}`) & (chown | rawSockets)).toBe(chown);
    expect(await box.files.stat("/var/run/secrets")).toBeUndefined();
    expect((await t.backend.namespace.read(`pods/sandport-${box.id}`)).spec).toMatchObject({
      enableServiceLinks: false,
    });
  }),

  pin<KubernetesBackend>("L11", "an old handle cannot touch the pod that has taken its name", async (t) => {
    const key = { name: t.unique() };
    const { sandbox: old } = await t.provider().getOrCreate(key);
    await old.terminate();
    const { sandbox } = await t.provider().getOrCreate(key);
    const stale = t.provider().connect(old.ref);
    await failure(stale.run("touch mark"), "SANDBOX_GONE", { effect: "none" });
    await failure(stale.extend(3_600_000), "SANDBOX_GONE");
    await stale.terminate();
    expect(await sandbox.files.stat("mark")).toBeUndefined();
    expect(await t.provider().connect(sandbox.ref).info()).toMatchObject({
      state: "running",
      expiresAt: sandbox.expiresAt,
    });
  }),

  pin<KubernetesBackend>("L9", "once terminate has resolved, the node runs none of its processes", async (t) => {
    const box = await t.provider().create();
    const mark = t.unique("mark");
    await box.start(["sh", "-c", "trap '' TERM; sleep 600; :", mark]);
    await until("the node runs it", () => nodeRuns(mark));
    await box.terminate();
    expect(await nodeRuns(mark)).toBe(false);
  }),

  pin<KubernetesBackend>("L4", "a creator that stops half way, or a pod with no node, leaves nothing", async (t) => {
    const { namespace } = t.backend;
    // As if the client had died at that step: it goes no further, and deletes nothing.
    const strand = async (step: string, options: { cpus?: number }): Promise<void> => {
      t.wire.mend();
      t.wire.inject(`${step} delete`, "deny", ALWAYS);
      await failure(t.provider({ budgets: { startMs: 1 } }).create({ ...options, ttlMs: 10_000 }), [
        "ACCESS_DENIED",
        "SANDBOX_UNREACHABLE",
      ]);
    };
    await strand("boot", {});
    await strand("init", { cpus: 4096 });
    expect(t.created).toHaveLength(2);
    for (const id of t.created) await namespace.emptied(id);
  }),

  pin<KubernetesBackend>("R3", "TERM from inside does not end the pod, nor does removing its WORKDIR", async (t) => {
    const provider = ownProvider(t, { pod: withContainer({ workingDir: "/app" }) });
    const box = await provider.create();
    expect(box.workdir).toBe("/app");
    await sh(box, "kill -TERM 1; rmdir /app");
    // Another provider has no shell open, and so needs a new exec.
    expect(await sh(t.provider().connect(box.ref), "pwd")).toBe("/app\n");
  }),
];

/** This process is on the node, and sees every pod's processes. */
async function nodeRuns(word: string): Promise<boolean> {
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const lines = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")));
  return lines.some((line) => line.includes(word));
}
