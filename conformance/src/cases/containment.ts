import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { forging } from "../faults/forge.ts";
import { ALWAYS } from "../faults/wire.ts";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { gate, sleeper, tally } from "../suite/witnesses.ts";

/** Where the image has none, the guest has a stand-in. */
const SETSID = "$(command -v setsid || echo /tmp/.sandport-*/setsid)";

/** Ways for a child to slip away from its parent. */
const ESCAPES: readonly [string, (sleep: string) => string][] = [
  ["is an ordinary child", (sleep) => `${sleep} &`],
  ["ignores TERM", (sleep) => `(trap '' TERM; exec ${sleep}) &`],
  ["has a session of its own", (sleep) => `${SETSID} ${sleep} &`],
  ["has cleared its environment", (sleep) => `env -i ${sleep} &`],
  ["was reparented", (sleep) => `(${sleep} &);`],
  ["has left its session, its parent and its environment", (sleep) => `(${SETSID} env -i ${sleep} >/dev/null 2>&1 &);`],
];

const NOTHING_TO_END = { signals: [], ended: 0, survivors: 0 };

/** Nothing that a sandbox can start outlives SIGKILL, so the guest's count of survivors is rewritten. */
const twoSurvivors = forging((reply) => reply.replace(/( end (?:cancelled|timed-out)(?: \S+){4}) 0\n/, "$1 2\n"));

/** Signals the guest's processes that take and supervise jobs, from beside them, until no new one shows. */
async function signalSupervisors(t: Trial, { id, generation }: AnySandbox, signal: "STOP" | "CONT"): Promise<void> {
  // The brackets keep this script's own shell from matching.
  const script = `( seen=none found=
    until [ "$found" = "$seen" ]; do
      seen=$found
      ours=$(grep -l ${generation} /proc/[0-9]*/environ /proc/[0-9]*/cmdline)
      found=$(grep -l 'sp_run_helper[s]' /dev/null $ours | cut -d/ -f3)
      kill -${signal} $found
    done ) 2>/dev/null`;
  const channel = t.driver.channel?.(id);
  t.defer(() => channel?.close?.());
  await channel?.run({ operation: "signal", script, timeoutMs: 60_000 }, AbortSignal.timeout(60_000));
}

async function boxWithStoppedSupervisors(t: Trial): Promise<AnySandbox> {
  const box = await t.provider().create();
  // A live job keeps the guest's clock ticking, and a timeout shows that it has begun to.
  await box.start("sleep 600");
  await box.run("sleep 600", { timeoutMs: 100 });
  await signalSupervisors(t, box, "STOP");
  return box;
}

export const containmentCases: readonly Case[] = [
  pin("K1", "a timeout gives timed-out, no exit code and the output so far", async (t) => {
    const box = await t.box();
    const [child, began] = [sleeper(box), tally(box)];
    // On a loaded machine a short timeout may strike before the command has printed anything.
    for (let timeoutMs = 1000; ; timeoutMs *= 3) {
      const result = await box.run(`echo out; echo err >&2; ${began.mark}; ${child.command}`, { timeoutMs });
      if ((await began.count()) === 0) continue;
      expect(result).toMatchObject({ status: "timed-out", exitCode: null, ok: false, stdout: "out\n" });
      expect(result.stderr).toMatch(/^err\n/);
      expect(result.durationMs).toBeGreaterThan(timeoutMs * 0.9);
      return expect(await child.count()).toBe(0);
    }
  }),
  pin("K1", "the guest enforces a timeout that no client waits for", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const provider = t.provider();
    const { id } = await provider.connect(box.ref).start(child.command, { timeoutMs: 1500 });
    await provider.close();
    await delay(1500);
    await child.reaches(0);
    expect(await box.job(id).wait()).toMatchObject({ status: "timed-out" });
  }),
  pin("K1", "a command that exits 0 on TERM has still timed out", async (t) => {
    const result = await (await t.box()).run("trap 'exit 0' TERM; sleep 600 & wait", { timeoutMs: 500 });
    expect(result).toMatchObject({ status: "timed-out", exitCode: null, ok: false });
  }),
  pin("K1", "a timeout ends a command that never stops printing", async (t) => {
    const result = await (await t.box()).run("while :; do echo more; sleep 0.05; done", { timeoutMs: 700 });
    expect(result.status).toBe("timed-out");
  }),

  pin("K2", "a timeout ends every kind of child, whatever the command's env", async (t) => {
    const box = await t.box();
    const [child, began] = [sleeper(box), tally(box)];
    const script = `${ESCAPES.map(([, escaping]) => escaping(child.command)).join(" ")} ${began.mark}; wait`;
    for (let timeoutMs = 1000; (await began.count()) === 0; timeoutMs *= 3) {
      const result = await box.run(script, { timeoutMs, inheritEnv: false });
      expect(result).toMatchObject({ status: "timed-out", cleanup: { survivors: 0 } });
      expect(await child.count()).toBe(0);
    }
  }),
  ...ESCAPES.map(([what, escaping]) =>
    pin("K2", `a cancel ends a process that ${what}`, async (t) => {
      const box = await t.box();
      const child = sleeper(box);
      const job = await box.start(`${escaping(child.command)} sleep 600`);
      await child.reaches(1);
      expect(await job.cancel()).toMatchObject({ status: "cancelled", exitCode: null });
      expect(await child.count()).toBe(0);
    }),
  ),
  pin("K2", "TERM comes first, so that a command can clean up", async (t) => {
    const job = await (await t.box()).start("trap 'echo bye; exit' TERM; sleep 600 & echo up; wait");
    await job.waitFor({ log: "up" });
    await job.cancel();
    expect(await job.wait()).toMatchObject({ status: "cancelled", stdout: "up\nbye\n" });
  }),
  pin("K2", "processes that are forked during the kill are ended too", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const forks = `for n in $(seq 1 60); do ${SETSID} ${child.command} & sleep 0.05; done`;
    const job = await box.start(`trap '' TERM; echo up; ${forks}; wait`);
    await job.waitFor({ log: "up" });
    expect(await job.cancel()).toMatchObject({ cleanup: { survivors: 0 } });
    expect(await child.count()).toBe(0);
  }),
  pin("K2", "a stopped process is ended", async (t) => {
    const box = await t.box();
    const job = await box.start("echo $$; kill -STOP $$");
    const pid = (await until("it prints", async () => (await job.poll({ waitMs: 1000 })).chunks[0])).text.trim();
    await job.waitFor({ command: `grep -q '^State:.T' /proc/${pid}/status` });
    expect(await job.cancel()).toMatchObject({ status: "cancelled", cleanup: { survivors: 0 } });
    expect(await box.run(`grep -q '^State:.[RST]' /proc/${pid}/status`)).toMatchObject({ ok: false });
  }),

  pin("K3", "a result does not wait for a child that holds its output open", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    expect(await box.run(`${child.command} & echo done`)).toMatchObject({ exitCode: 0, stdout: "done\n" });
    await child.reaches(1);
  }),
  pin("K3", "a leftover can still write to its output", async (t) => {
    const box = await t.box();
    const [hold, wrote] = [await gate(box), tally(box)];
    await sh(box, `(${hold.wait}; seq 1 50000 && echo late >&2 && ${wrote.mark}) &`);
    await hold.open();
    await wrote.reaches(1);
  }),
  pin("K3", "what a leftover writes is in no other command's output", async (t) => {
    const box = await t.box();
    const [speak, spoken] = [await gate(box), await gate(box)];
    await sh(box, `for _ in 1 2 3 4; do ${speak.wait}; echo noise; echo noise >&2; echo >${spoken.pipe}; done &`);
    for (const turn of [1, 2, 3, 4]) {
      const result = await box.run(`echo >${speak.pipe}; ${spoken.wait}; echo ${turn}`);
      expect(result).toMatchObject({ stdout: `${turn}\n`, stderr: "" });
    }
  }),
  pin("K3", "output before the exit is whole though a leftover holds the pipe", async (t) => {
    const { stdout } = await (await t.box()).run("sleep 600 & seq 1 100000");
    expect([stdout.length, stdout.slice(-7)]).toEqual([588_895, "100000\n"]);
  }),
  pin("K3", 'leftovers "end" ends them, and keeps the exit code', async (t) => {
    const box = await t.box();
    const [child, hold] = [sleeper(box), await gate(box)];
    const running = box.run(`${child.command} & (${SETSID} ${child.command} &); ${hold.wait}; exit 3`, {
      leftovers: "end",
    });
    await child.reaches(2);
    await hold.open();
    expect(await running).toMatchObject({ status: "exited", exitCode: 3, cleanup: { ended: 2, survivors: 0 } });
    expect(await child.count()).toBe(0);
  }),

  pin("K4", "ending one job touches neither another job nor another's leftovers", async (t) => {
    const box = await t.box();
    const [bystander, victim] = [sleeper(box), sleeper(box)];
    await sh(box, `(${SETSID} ${bystander.command} &)`);
    const [other, job] = [await box.start(bystander.command), await box.start(victim.command)];
    await Promise.all([bystander.reaches(2), victim.reaches(1)]);
    await job.cancel();
    expect([await victim.count(), await bystander.count()]).toEqual([0, 2]);
    await other.cancel();
    expect(await bystander.count()).toBe(1);
  }),
  pin("K4", "a command that signals its own process group harms nothing else", async (t) => {
    const box = await t.box();
    const bystander = sleeper(box);
    const other = await box.start(bystander.command);
    expect(await box.run("echo out; kill -TERM 0")).toMatchObject({ status: "exited", exitCode: 143, stdout: "out\n" });
    await bystander.reaches(1);
    await other.cancel();
  }),
  pin("K4", "the deadline of a job that has ended signals nothing", async (t) => {
    const box = await t.box();
    const leftover = sleeper(box);
    let timeoutMs = 1500;
    while (!(await box.run(`${leftover.command} &`, { timeoutMs })).ok) timeoutMs *= 2;
    expect(await box.run("sleep 600", { timeoutMs })).toMatchObject({ status: "timed-out" });
    expect(await leftover.count()).toBe(1);
  }),

  pin("K5", "the receipt counts the processes, and names the signals that it took", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const job = await box.start(`${child.command} & (trap '' TERM; exec ${child.command}) & exec ${child.command}`);
    await child.reaches(3);
    const { cleanup } = await job.cancel();
    expect(cleanup).toMatchObject({ ended: 3, survivors: 0 });
    expect(cleanup.signals.map((name) => name.replace(/^SIG/, ""))).toEqual(["TERM", "KILL"]);
  }),
  pin("K5", "a clean exit has an empty receipt", async (t) => {
    expect((await (await t.box()).run("true", { leftovers: "end" })).cleanup).toEqual(NOTHING_TO_END);
  }),
  pin("K5", "a zombie is no survivor, and raises no warning", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const job = await box.start(`true & exec ${child.command}`);
    await child.reaches(1);
    expect((await job.cancel()).cleanup).toMatchObject({ survivors: 0 });
    expect(t.events.filter(({ type }) => type === "warning")).toEqual([]);
  }),
  pin("K5", "survivors are counted, and raise a warning, after a cancel or a timeout", async (t) => {
    const box = await t.box();
    const job = await box.start("sleep 600");
    t.wire.inject("*", twoSurvivors, ALWAYS);
    const endings = [await job.cancel(), await box.run("sleep 600", { timeoutMs: 200 })];
    expect(endings.map(({ cleanup }) => cleanup.survivors)).toEqual([2, 2]);
    expect(t.events.filter(({ type }) => type === "warning")).toMatchObject(
      endings.map(({ jobId }) => ({ sandboxId: box.id, message: expect.stringContaining(jobId) })),
    );
  }),

  pin("K6", "a command that nothing can supervise is refused, and does not start later", async (t) => {
    const box = await boxWithStoppedSupervisors(t);
    const runs = tally(box);
    const hasty = t.provider({ budgets: { requestMs: 4000, retryMs: 5000 } }).connect(box.ref);
    await failure(hasty.run(runs.mark), "GUEST_REFUSED", { effect: "none" });
    await signalSupervisors(t, box, "CONT");
    await sh(box, "true");
    expect(await runs.count()).toBe(0);
  }),
  pin("K6", "a command outlasts a stall of its supervision, and runs once", async (t) => {
    const box = await boxWithStoppedSupervisors(t);
    const runs = tally(box);
    const hasty = t.provider({ budgets: { requestMs: 4000 } }).connect(box.ref);
    t.wire.inject("start", async (call) => {
      const reply = await call.send();
      await signalSupervisors(t, box, "CONT");
      return reply;
    });
    expect(await hasty.run(runs.mark)).toMatchObject({ exitCode: 0 });
    expect(await runs.count()).toBe(1);
  }),
  pin("K6", "when its supervisor dies, a command is ended and its outcome unknown", async (t) => {
    const box = await t.box();
    const child = sleeper(box);
    const running = box.run(`${SETSID} ${child.command} & kill -KILL $PPID; ${child.command}`);
    expect((await failure(running, "OUTCOME_UNKNOWN", { effect: "unknown" })).jobId).toBeTypeOf("string");
    await child.reaches(0);
  }),
  pin("K6", "an exit that no supervisor saw is not a clean one", async (t) => {
    const box = await t.box();
    const job = await box.start("echo up; echo up >&2; read -r _; kill -KILL $PPID; exit 0", { openStdin: true });
    // With both streams flowing, the missing exit is all that is wrong.
    await job.waitFor({ log: "up", times: 2 });
    await job.write("go\n");
    await failure(job.wait(), "OUTCOME_UNKNOWN");
    expect(await sh(box, "echo fine")).toBe("fine\n");
  }),
];
