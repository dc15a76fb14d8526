// The recipe of docs/serverless.md, from several processes at once: one name, and one idempotency key.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { SandboxProvider } from "@sandport/core";
import { bundle } from "../runner/bundle.ts";
import { type ChildTask, startChild } from "../suite/child.ts";
import { openCloud, type Runtime, WITNESS } from "./cloud.ts";
import type { Lag } from "./racer.ts";

export interface RacePlan {
  readonly runtime: Runtime;
  readonly races: number;
  readonly processes: number;
  readonly lag: Lag;
  onProgress?(report: RaceReport): void;
}

/** Each number but `races` and `sandboxesMade` counts races. */
export interface RaceReport {
  readonly runtime: Runtime;
  races: number;
  sandboxesMade: number;
  /** The callers were not all given the same sandbox. */
  split: number;
  ranTwice: number;
  /** A sandbox that no caller was given was still there afterwards. */
  leaked: number;
  readonly errors: string[];
}

type Result = { id: string; error?: undefined } | { id?: string | undefined; error: string };

/** Takes names from the starter until there are no more. */
const compete: ChildTask<{ starter: string; witness: string }, Result> = async (made, { starter, witness }, report) => {
  const provider: SandboxProvider = await made;
  for (;;) {
    const name = await (await fetch(starter)).text();
    let id: string | undefined;
    try {
      const { sandbox } = await provider.getOrCreate({ name });
      id = sandbox.id;
      await sandbox.run(`echo ${name} >>${witness}`, { idempotencyKey: "call-1" });
      report({ id });
    } catch (error) {
      report({ id, error: String(error) });
    }
  }
};

export async function runRaces({ runtime, races, processes, lag, onProgress }: RacePlan): Promise<RaceReport> {
  await using cloud = await openCloud(runtime);
  await using provider = cloud.backend.provider({});
  // Racing to make a template is another matter.
  await (await provider.create()).terminate();
  await using starter = await openStarter(processes);
  const module = await bundle(new URL("./racer.ts", import.meta.url).href);
  const recipe = {
    module,
    export: "racer",
    options: { recipe: cloud.backend.child, lag },
    env: cloud.backend.child.env,
  };
  const input = { starter: starter.url, witness: WITNESS };
  const racers = Array.from({ length: processes }, () => startChild(recipe, {}, compete, input));
  const report: RaceReport = { runtime, races: 0, sandboxesMade: 0, split: 0, ranTwice: 0, leaked: 0, errors: [] };
  try {
    while (report.races < races) {
      const name = `race-${report.races}`;
      const [results] = await Promise.all([Promise.all(racers.map((racer) => racer.next())), starter.start(name)]);
      const given = new Set(results.flatMap(({ id }) => id ?? []));
      const living = cloud.emulator.sandboxIds();
      report.races++;
      report.sandboxesMade = cloud.emulator.requests.filter(({ operation }) => operation === "create").length - 1;
      if (given.size > 1) report.split++;
      if (given.size > 0 && ((await cloud.executions()).get(name) ?? 0) > 1) report.ranTwice++;
      if (living.some((id) => !given.has(id))) report.leaked++;
      report.errors.push(...results.flatMap(({ error }) => error ?? []));
      await Promise.all(living.map((id) => provider.terminate(id)));
      onProgress?.(report);
    }
    return report;
  } finally {
    await Promise.all(racers.map((racer) => racer.kill()));
  }
}

export function racesPass({ split, ranTwice, leaked, errors }: RaceReport): boolean {
  return split + ranTwice + leaked + errors.length === 0;
}

/** Answers the racers all at once, when all of them have asked. */
async function openStarter(
  racers: number,
): Promise<AsyncDisposable & { url: string; start(name: string): Promise<void> }> {
  const waiting: ServerResponse[] = [];
  const server = createServer((_, response) => waiting.push(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async start(name) {
      while (waiting.length < racers) await once(server, "request");
      for (const response of waiting.splice(0)) response.setHeader("connection", "close").end(name);
    },
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
    },
  };
}
