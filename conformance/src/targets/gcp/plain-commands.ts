import { expect } from "vitest";
import type { AnySandbox } from "../../suite/backend.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, toArray } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { answer, type GcpBackend, intercept, ownCloud, type Script, type Sent } from "./backend.ts";

const SHORT = { timeoutMs: 30_000 };
const LONG = { timeoutMs: 30_001 };

const frame = (seq: number, text: string): object => ({ t: "stdout", seq, data: Buffer.from(text).toString("base64") });
const lines = (...frames: (object | string)[]): string =>
  frames.map((one) => `${typeof one === "string" ? one : JSON.stringify(one)}\n`).join("");
const EXIT = { t: "exit", code: 0, truncated: false };
const ops = (sent: Sent[]): unknown[] => sent.map(({ op }) => op);
const cancels = (sent: Sent[]): number => sent.filter(({ op }) => op === "jobCancel").length;

/** An agent whose one job gives these pages in turn, and the last one for ever. */
function scriptedJob(
  t: Trial<GcpBackend>,
  box: AnySandbox,
  pages: object[],
  cancel: Script = () => answer({}),
): Sent[] {
  return intercept(t, box, (sent, forward) => {
    if (sent.op === "jobStart") return answer({ jobId: t.unique() });
    return sent.op === "jobCancel"
      ? cancel(sent, forward)
      : answer((pages.length > 1 ? pages.shift() : pages[0]) ?? {});
  });
}

export const plainCommandCases = [
  pin<GcpBackend>("B1", "a timeout of 30 s is one exec, with the program leading its arguments", async (t) => {
    const box = await t.box();
    const sent = intercept(t, box);
    expect((await box.run(["echo", "a  b", "$c"], { ...SHORT, env: { A: "1" } })).stdout).toBe("a  b $c\n");
    expect(sent).toMatchObject([
      { v: 1, op: "exec", command: ["echo", "a  b", "$c"], timeoutMs: 30_000, env: { A: "1" } },
    ]);
  }),

  pin<GcpBackend>("B1", "a longer timeout is a job, polled with a cursor that advances", async (t) => {
    const box = await t.box();
    const sent = scriptedJob(t, box, [
      { running: true, frames: [frame(0, "a"), frame(1, "b")] },
      { running: true, frames: [] },
      { running: true, frames: [frame(1, "b"), frame(2, "c")] },
      { running: false, frames: [frame(3, "d")], exitCode: 3 },
    ]);
    expect(await box.run(["work"], LONG)).toMatchObject({ stdout: "abcd", exitCode: 3, truncated: false });
    expect(ops(sent)).toEqual(["jobStart", "jobPoll", "jobPoll", "jobPoll", "jobPoll"]);
    expect(sent.slice(1).map(({ sinceSeq }) => sinceSeq)).toEqual([null, 1, 1, 2]);
  }),

  pin<GcpBackend>("B1", "output that the agent dropped shows as truncated", async (t) => {
    const box = await t.box();
    for (const body of [lines(frame(5, "ab"), EXIT), lines(frame(0, "ab"), { ...EXIT, truncated: true })]) {
      intercept(t, box, () => answer(body));
      expect(await box.run(["work"], SHORT)).toMatchObject({ stdout: "ab", truncated: true });
    }
  }),

  pin<GcpBackend>("B1", "a write sends contentsBase64, and an empty reply is success", async (t) => {
    const box = await t.box();
    const sent = intercept(t, box, () => answer("", 204));
    await box.files.write("note", "hi");
    expect(sent).toEqual([{ v: 1, op: "writeFile", path: "note", contentsBase64: "aGk=" }]);
  }),

  pin<GcpBackend>(
    "B2",
    "a failed exec or jobStart is unknown after one send, and a throttled one is sent again",
    async (t) => {
      const { provider, emulator, count, cloud } = await ownCloud(t);
      const box = await provider.create();
      for (const options of [SHORT, LONG]) {
        for (const fault of ["drop-request", "drop-reply", "cut-reply", "garble-reply", 500, 503] as const) {
          const before = count("execute");
          emulator.inject(fault, { operation: "execute" });
          await failure(box.run("true", options), "OUTCOME_UNKNOWN", { effect: "unknown", retryable: false });
          expect(count("execute") - before, String(fault)).toBe(1);
        }
        emulator.inject(429, { operation: "execute" });
        await box.run("echo >>tally", options);
      }
      expect(await sh(box, "cat tally")).toBe("\n\n");
      cloud.switches.denied = ["execute"];
      await failure(box.run("true", SHORT), "ACCESS_DENIED", { effect: "none" });
    },
  ),

  pin<GcpBackend>(
    "B2",
    "the agent's 4xx is a refusal and its 5xx proves nothing, however they are relayed",
    async (t) => {
      const { provider, cloud, count } = await ownCloud(t);
      const box = await provider.create();
      for (const containerErrors of ["wrapped", "passed-on", "as-success"] as const) {
        Object.assign(cloud.switches, { containerErrors, container: undefined });
        await failure(box.files.read("missing"), "FILE_NOT_FOUND", { effect: "none" });
        await failure(box.job("missing").wait(), "JOB_NOT_FOUND", { effect: "none" });
        const before = count("execute");
        for (const options of [SHORT, LONG]) {
          cloud.switches.container = async () => answer("REQUEST_INVALID: no", 400);
          await failure(box.run("true", options), "GUEST_REFUSED", { effect: "none" });
          cloud.switches.container = async () => answer("AGENT_OPERATION_FAILED: no", 500);
          await failure(box.run("true", options), "OUTCOME_UNKNOWN");
        }
        expect(count("execute") - before).toBe(4);
      }
    },
  ),

  pin<GcpBackend>(
    "B2",
    "a missing or undecodable frame is unknown, and a body that is not frames is refused",
    async (t) => {
      const box = await t.box();
      const unknown = [
        "",
        lines(frame(0, "a")),
        lines(frame(0, "a"), "{", EXIT),
        lines({ ...frame(0, ""), data: "!" }, EXIT),
      ];
      for (const body of [...unknown, "<html>Hello</html>", '{"ok":true}']) {
        const sent = intercept(t, box, () => answer(body));
        await failure(box.run("true", SHORT), unknown.includes(body) ? "OUTCOME_UNKNOWN" : "GUEST_REFUSED");
        expect(ops(sent)).toEqual(["exec"]);
      }
    },
  ),

  pin<GcpBackend>("B3", "a job's error is never a clean exit, and timeoutExceeded is timed-out", async (t) => {
    const box = await t.box();
    const ended = (code: string): object => ({ running: false, frames: [frame(0, "a")], exitCode: 0, error: { code } });
    scriptedJob(t, box, [ended("timeoutExceeded")]);
    expect(await box.run("work", LONG)).toMatchObject({ status: "timed-out", exitCode: null, ok: false, stdout: "a" });
    for (const page of [ended("waitFailed"), ended("streamEnded"), { running: false, frames: [] }]) {
      const sent = scriptedJob(t, box, [{ running: true }, page]);
      await failure(box.run("work", LONG), "OUTCOME_UNKNOWN");
      expect(cancels(sent)).toBe(0);
    }
  }),

  pin<GcpBackend>("B3", "a job past its deadline is cancelled, once, and timed-out", async (t) => {
    const box = await t.box({ budgets: { requestMs: 3000 } });
    const sent = scriptedJob(t, box, [{ running: true }]);
    const job = await box.start("work", { timeoutMs: 1 });
    expect(await job.wait()).toMatchObject({ status: "timed-out", exitCode: null });
    expect(await job.cancel()).toMatchObject({ status: "timed-out" });
    expect(cancels(sent)).toBe(1);
  }),

  pin<GcpBackend>("B3", "a cancel at the deadline that fails is tried again, and the outcome is unknown", async (t) => {
    const box = await t.box({ budgets: { requestMs: 3000, retryMs: 500 } });
    const sent = scriptedJob(t, box, [{ running: true }], () => answer("AGENT_OPERATION_FAILED: no", 500));
    const error = await failure(toArray(box.stream("work", { timeoutMs: 1 })), "OUTCOME_UNKNOWN");
    expect(error.jobId).toBe(sent[1]?.jobId);
    expect(cancels(sent)).toBeGreaterThan(1);
  }),
];
