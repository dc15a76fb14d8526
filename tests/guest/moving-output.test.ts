// Soon after a job ends, the cleaner moves its output. A read that is under way just then must still get all of it.
import { diagnostics } from "@sandport/core";
import { describe, test } from "vitest";
import { bareMachine, canStart, STATE } from "./bare-machine.ts";

/** Holds one read between the two streams, until the job has ended and its output has moved. */
const STALLING_DD = `dd() {
  if rm /tmp/stall; then
    touch /tmp/work/finish
    while grep -qs to-stdout ${STATE}/output/*.out.*; do sleep 0.05; done
  fi
  command dd "$@"
}`;

const command = "echo to-stderr >&2; echo to-stdout; until [ -e finish ]; do sleep 0.05; done";

const readers = {
  poll: async (job) => (await job.poll()).chunks.map(({ text }) => text).join(""),
  "a failed wait": (job) => job.waitFor({ command: "false", timeoutMs: 1 }).catch((error) => error.message),
  diagnostics: () => diagnostics(),
};

describe.skipIf(!canStart && !process.env.CI)("output that moves in mid-read (needs unshare)", () => {
  test.for(Object.keys(readers))("is whole in %s", async (reader, { expect }) => {
    await using machine = await bareMachine({ preamble: STALLING_DD });
    await using box = await machine.provider.create({ workload: { command, waitFor: { log: /^to-/, times: 2 } } });
    await machine.shell("touch /tmp/stall");
    const text = await readers[reader](box.job("workload"));
    expect(await machine.shell("ls /tmp/work")).toBe("finish\n");
    expect(text.match(/to-std\w+/g).sort()).toEqual(["to-stderr", "to-stdout"]);
  });
});
