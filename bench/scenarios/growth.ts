import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startGcpCloud } from "@sandport/emulators/internal";
import type { Sandbox } from "sandport";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { inParallel, median, takeTurns, timed } from "../harness/measure.ts";
import { cpuMs, descriptors, memoryBytes, sandboxProcesses } from "../harness/processes.ts";
import { program } from "../harness/programs.ts";
import { bounded, figure, growth, MB } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { countFiles, echoIn, makeTree } from "../harness/work.ts";
import type { StreamCost, StreamJob } from "../programs/stream.ts";

export const manyCommands: Scenario = {
  name: "many-commands",
  table: "growth",
  async *run({ quick, home }) {
    const total = quick ? 1000 : 10_000;
    const provider = local({ runtime: "namespaces", home });
    await using old = await provider.create();
    const held = async (): Promise<{ processes: number; open: number }> => {
      // The guest prepares for its next command after it has answered.
      await sleep(300);
      const pids = sandboxProcesses(home);
      return { processes: pids.length, open: descriptors([...pids, "self"]) };
    };
    await inParallel(100, 2, () => echoIn(old));
    const early = await held();
    await inParallel(total - 100, 2, () => echoIn(old));
    const late = await held();

    await using young = await provider.create();
    await inParallel(100, 2, () => echoIn(young));
    const times = await takeTurns({ rounds: 100 }, { old: () => echoIn(old), young: () => echoIn(young) });
    const after = `after ${figure(total)} commands`;
    yield growth(`One \`run\` ${after}`, "ms", median(times.old), { at: "after 100", cost: median(times.young) });
    yield growth(`Processes ${after}`, "", late.processes, { at: "after 100", cost: early.processes });
    yield growth(`Descriptors ${after}`, "", late.open, { at: "after 100", cost: early.open });
  },
};

export const muchOutput: Scenario = {
  name: "much-output",
  table: "growth",
  async *run({ quick, home }) {
    await using box = await local({ runtime: "namespaces", home }).create();
    const stream = await program("stream");
    const cost = async (megabytes: number): Promise<StreamCost & { perMb: number }> => {
      const job: StreamJob = { runtime: "namespaces", home, ref: box.ref, way: "stdout", bytes: megabytes * MB };
      const spent: StreamCost = JSON.parse(await stream(job));
      return { ...spent, perMb: spent.ms / (megabytes - spent.skippedBytes / MB) };
    };
    const usualMb = quick ? 10 : 100;
    const [usual, large] = [await cost(usualMb), await cost(usualMb * 10)];
    const skipped = large.skippedBytes > 0 ? ` (${figure(large.skippedBytes / MB)} MB skipped by the guest)` : "";
    const work = `${figure(usualMb * 10)} MB of output`;
    yield growth(`${work}${skipped}`, "ms a MB", large.perMb, { at: `${usualMb} MB`, cost: usual.perMb });
    const memory = `Client memory growth, ${work}`;
    yield growth(memory, "MB", large.grownBytes / MB, { at: `${usualMb} MB`, cost: usual.grownBytes / MB });
    yield bounded(memory, "MB", large.grownBytes / MB, 64);
  },
};

export const manyFiles: Scenario = {
  name: "many-files",
  table: "growth",
  async *run({ quick, home, scratch }) {
    await using box = await local({ runtime: "namespaces", home }).create();
    const microsPerFile = async (files: number): Promise<Record<"Upload" | "List" | "Download", number>> => {
      const [name, each] = [`tree-${files}`, 1000 / files];
      const [tree, copy] = [makeTree(join(scratch, name), files), join(scratch, `${name}-copy`)];
      const upload = await timed(() => box.files.upload(tree, name));
      assert.equal(await countFiles(box, name), files);
      const entries = files + Math.ceil(files / 100);
      const list = await timed(async () =>
        assert.equal((await box.files.list(name, { recursive: true })).length, entries),
      );
      const download = await timed(() => box.files.download(name, copy));
      assert.equal(readdirSync(copy, { recursive: true }).length, entries);
      return { Upload: upload.ms * each, List: list.ms * each, Download: download.ms * each };
    };
    const count = quick ? 300 : 3000;
    await microsPerFile(100);
    const [usual, large] = [await microsPerFile(count), await microsPerFile(count * 10)];
    for (const step of ["Upload", "List", "Download"] as const) {
      const work = `${step} ${figure(count * 10)} files`;
      yield growth(work, "µs a file", large[step], { at: figure(count), cost: usual[step] });
    }
  },
};

export const manyRecords: Scenario = {
  name: "many-records",
  table: "growth",
  async *run({ quick, home }) {
    const { emulator, cloud } = await startGcpCloud({ backing: local({ runtime: "namespaces", home }) });
    await using _ = emulator;
    const provider = gcp(emulator.options);
    await provider.create();
    const [real] = cloud.sandboxes.values();
    assert.ok(real);
    /** The other records are copies that share its machine. */
    const listing = (records: number) => async () => {
      cloud.sandboxes.clear();
      for (let index = 0; index < records; index++) {
        const name = `${real.resource.name.slice(0, -4)}${String(index).padStart(4, "0")}`;
        cloud.sandboxes.set(name, { ...real, resource: { ...real.resource, name } });
      }
      return timed(async () => assert.equal((await provider.list()).length, records));
    };
    const { usual, large } = await takeTurns({ rounds: quick ? 2 : 10 }, { usual: listing(100), large: listing(1000) });
    yield growth("List 1,000 records, GCP emulator", "µs a record", median(large), {
      at: "100",
      cost: median(usual) * 10,
    });
  },
};

export const manySandboxes: Scenario = {
  name: "many-sandboxes",
  table: "growth",
  async *run({ quick, home }) {
    const provider = local({ runtime: "namespaces", home });
    const total = quick ? 20 : 100;
    const boxes: Sandbox[] = [];
    const times: number[] = [];
    const megabytesEach = (): number => memoryBytes(sandboxProcesses(home)) / MB / boxes.length;
    let memoryAtTen = 0;
    try {
      while (boxes.length < total) {
        const { ms } = await timed(async () => {
          const box = await provider.create();
          boxes.push(box);
          await echoIn(box);
        });
        times.push(ms);
        if (boxes.length === 10) memoryAtTen = megabytesEach();
      }
      const first = { at: "the first 10", cost: median(times.slice(0, 10)) };
      yield growth(`Create, with ${total} live sandboxes`, "ms", median(times.slice(-10)), first);
      yield growth(`Memory, ${total} live sandboxes`, "MB each", megabytesEach(), { at: "10", cost: memoryAtTen });

      await sleep(3000);
      const before = cpuMs(sandboxProcesses(home));
      const idle = await timed(() => sleep(quick ? 1000 : 5000));
      const share = (cpuMs(sandboxProcesses(home)) - before) / idle.ms / total;
      yield bounded("CPU of an idle sandbox", "% of a core", 100 * share, 0.1);
      await Promise.all(boxes.map(echoIn));
    } finally {
      await Promise.all(boxes.map((box) => box.terminate()));
    }
  },
};
