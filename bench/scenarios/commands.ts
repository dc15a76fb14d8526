import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { local } from "sandport/local";
import { inParallel, takeTurns } from "../harness/measure.ts";
import { versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { echoIn, echoOnHost } from "../harness/work.ts";
import { missingDocker, startContainer } from "../peers/dockerode.ts";
import { missingForSandboxRuntime, startSandboxRuntime } from "../peers/sandbox-runtime.ts";
import { startTestcontainer } from "../peers/testcontainers.ts";

export const dockerRun: Scenario = {
  name: "docker-run",
  table: "speed",
  missing: ({ images }) => missingDocker([images.busybox, images.bash]),
  async *run({ quick, home, images }) {
    for (const [kind, image] of Object.entries(images)) {
      await using box = await local({ runtime: "docker", home }).create({ image });
      await using dockerode = await startContainer(image);
      await using testcontainers = await startTestcontainer(image);
      const times = await takeTurns(
        { rounds: quick ? 10 : 100, warmUps: 3 },
        { ours: () => echoIn(box), dockerode: dockerode.echo, testcontainers: testcontainers.echo },
      );
      for (const peer of ["dockerode", "testcontainers"] as const) {
        yield versus(`Warm \`run\`, Docker, ${kind} image`, times.ours, peer, times[peer], { timesFaster: 15 });
      }
    }
  },
};

export const dockerThroughput: Scenario = {
  name: "docker-throughput",
  table: "speed",
  missing: ({ images }) => missingDocker([images.busybox]),
  async *run({ quick, home, images }) {
    await using box = await local({ runtime: "docker", home }).create({ image: images.busybox });
    await using dockerode = await startContainer(images.busybox);
    const count = quick ? 50 : 500;
    for (const echo of [() => echoIn(box), dockerode.echo]) await inParallel(20, 20, echo);
    const { ours, theirs } = await takeTurns(
      { rounds: quick ? 1 : 2, warmUps: 0 },
      { ours: () => inParallel(count, 20, () => echoIn(box)), theirs: () => inParallel(count, 20, dockerode.echo) },
    );
    yield versus(`${count} commands, 20 at a time, Docker`, ours, "dockerode", theirs, { timesFaster: 6 });
  },
};

export const namespacesRun: Scenario = {
  name: "namespaces-run",
  table: "speed",
  async *run({ quick, home }) {
    await using box = await local({ runtime: "namespaces", home }).create();
    const { ours, bash, sh } = await takeTurns(
      { rounds: quick ? 30 : 300, warmUps: 3 },
      // A script runs in bash where there is one, so that is the like for like.
      { ours: () => echoIn(box), bash: () => echoOnHost("bash"), sh: () => echoOnHost("sh") },
    );
    yield versus("Warm `run`, namespaces", ours, "bare `spawn` of bash", bash, { within: 2 });
    yield versus("Warm `run`, namespaces", ours, "bare `spawn` of sh", sh, { within: 2 });
  },
};

export const sandboxRuntimeRun: Scenario = {
  name: "sandbox-runtime",
  table: "speed",
  missing: async () => missingForSandboxRuntime(),
  async *run({ quick, home, scratch }) {
    await using box = await local({ runtime: "namespaces", home }).create();
    await using peer = await startSandboxRuntime(mkdtempSync(join(scratch, "empty-")));
    const rounds = quick ? 5 : 40;
    const { ours, theirs } = await takeTurns({ rounds, warmUps: 3 }, { ours: () => echoIn(box), theirs: peer.echo });
    yield versus("Warm `run`, namespaces", ours, "@anthropic-ai/sandbox-runtime", theirs, undefined);
  },
};

export const gvisorRun: Scenario = {
  name: "gvisor-run",
  table: "speed",
  missing: ({ images }) => missingDocker([images.busybox], "runsc"),
  async *run({ quick, home, images }) {
    await using box = await local({ runtime: "gvisor", home }).create({ image: images.busybox });
    await using dockerode = await startContainer(images.busybox, "runsc");
    const rounds = quick ? 3 : 20;
    const { ours, theirs } = await takeTurns({ rounds }, { ours: () => echoIn(box), theirs: dockerode.echo });
    yield versus("Warm `run`, gVisor", ours, "dockerode", theirs, { within: 1 });
  },
};

export const timeouts: Scenario = {
  name: "timeouts",
  table: "speed",
  async *run({ quick, home }) {
    await using box = await local({ runtime: "namespaces", home }).create();
    const timeOut = async (): Promise<void> => {
      const { status } = await box.run("sleep 600; true", { timeoutMs: 2000 });
      assert.equal(status, "timed-out");
    };
    const { many, few } = await takeTurns(
      { rounds: quick ? 1 : 3, warmUps: 0 },
      { many: () => inParallel(70, 70, timeOut), few: () => inParallel(7, 7, timeOut) },
    );
    yield versus("70 timeouts of 2 s at once, namespaces", many, "7 of them", few, { within: 1.5 });
  },
};
