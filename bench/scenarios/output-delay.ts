import assert from "node:assert/strict";
import { startGcpEmulator } from "@sandport/emulators";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { median, takeTurns } from "../harness/measure.ts";
import { bounded, figure } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";

export const outputDelay: Scenario = {
  name: "output-delay",
  table: "speed",
  async *run({ quick, home }) {
    await using emulator = await startGcpEmulator({ backing: local({ runtime: "namespaces", home }) });
    const box = await gcp(emulator.options).create();
    const rounds = quick ? 3 : 10;
    const { trip } = await takeTurns({ rounds }, { trip: async () => assert.ok(await box.files.stat("/tmp")) });

    // The emulated sandbox has this machine's clock.
    const job = await box.start(`for _ in $(seq ${rounds}); do sleep 0.53; date +%s%3N; done; sleep 0.5`);
    const delays: number[] = [];
    for await (const { text } of job.lines()) delays.push(Date.now() - Number(text));
    assert.equal(delays.length, rounds);
    const beside = `one round trip: ${figure(median(trip))} ms`;
    yield bounded("A quiet job's new line arrives, GCP emulator", "ms", median(delays), median(trip) + 100, beside);
  },
};
