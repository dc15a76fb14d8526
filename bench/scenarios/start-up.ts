import assert from "node:assert/strict";
import { openAwsEmulator, startGcpCloud } from "@sandport/emulators/internal";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { type Contestant, median, Timing, takeTurns } from "../harness/measure.ts";
import { builtEntry, program } from "../harness/programs.ts";
import { versus } from "../harness/rows.ts";
import type { Row, Scenario } from "../harness/scenario.ts";

export const imports: Scenario = {
  name: "import",
  table: "speed",
  async *run({ quick }) {
    const run = await program("import");
    const importing =
      (specifier: string): Contestant =>
      async () => {
        const ms = Number(await run(specifier));
        assert.ok(ms > 0, `${specifier} exports nothing`);
        return new Timing(ms);
      };
    const times = await takeTurns(
      { rounds: quick ? 2 : 12 },
      {
        local: importing(builtEntry("local")),
        gcp: importing(builtEntry("gcp")),
        aws: importing(builtEntry("aws")),
        e2b: importing("e2b"),
        "@vercel/sandbox": importing("@vercel/sandbox"),
      },
    );
    const faster = median(times.e2b) < median(times["@vercel/sandbox"]) ? "e2b" : "@vercel/sandbox";
    for (const entry of ["local", "gcp", "aws"] as const) {
      yield versus(`Import \`sandport/${entry}\``, times[entry], faster, times[faster], { timesFaster: 3 });
    }
  },
};

async function newProcess(cloud: "gcp" | "aws", input: object, quick: boolean): Promise<Row> {
  const contestant = async (name: string): Promise<Contestant> => {
    const run = await program(name);
    return async () => assert.equal((await run(input)).trim(), "hi");
  };
  const { ours, theirs } = await takeTurns(
    { rounds: quick ? 2 : 15 },
    { ours: await contestant(`${cloud}-sandport`), theirs: await contestant(`${cloud}-by-hand`) },
  );
  const work = `New process to first result, ${cloud.toUpperCase()} emulator`;
  return versus(work, ours, "a client by hand", theirs, { within: 1.15 });
}

export const firstResult: Scenario = {
  name: "first-result",
  table: "speed",
  async *run({ quick, home }) {
    const backing = local({ runtime: "namespaces", home });
    {
      const { emulator, cloud } = await startGcpCloud({ backing });
      await using _ = emulator;
      await using box = await gcp(emulator.options).create();
      const { endpoint, project } = emulator.options;
      const [name] = cloud.sandboxes.keys();
      yield await newProcess(
        "gcp",
        { endpoint, project, token: cloud.switches.accessToken, name, ref: box.ref },
        quick,
      );
    }
    await using emulator = (await openAwsEmulator({ backing })).emulator;
    await using box = await aws(emulator.options).create();
    const { endpoint, region, credentials } = emulator.options;
    const connection = { endpoint, region, credentials };
    yield await newProcess("aws", { connection, sessionId: box.id, ref: box.ref }, quick);
  },
};
