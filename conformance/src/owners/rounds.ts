// Kills owners of sandboxes at random moments, and looks at the host and the engine for whatever they leave.
import { randomInt } from "node:crypto";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SandboxProvider } from "@sandport/core";
import { poll } from "@sandport/core/internal";
import { local } from "@sandport/provider-local";
import { BUSYBOX, TestEngine } from "@sandport/provider-local/test-engine";
import * as z from "zod/mini";
import { bundle } from "../runner/bundle.ts";
import { type ChildTask, startChild } from "../suite/child.ts";

export type Runtime = "namespaces" | "docker";
const MOMENTS = ["create", "command", "idle"] as const;
type Moment = (typeof MOMENTS)[number];

export interface Round {
  /** Where the kill really fell. */
  readonly moment: Moment;
  readonly leftovers: readonly string[];
  /** From the kill until nothing was left. */
  readonly cleanMs: number;
}

/** Above the half minute for which a watchdog waits for a create that may be under way. */
const PATIENCE_MS = 90_000;

const owner: ChildTask<{ moment: Moment; sleeper: string }, number> = async (provider, { moment, sleeper }, report) => {
  setInterval(() => {}, 60_000);
  await provider.list();
  report(0);
  const workload = { command: sleeper, waitFor: { command: "true" } };
  const box = await provider.create({ endWithProcess: true, ports: [8080], egress: "allow", workload });
  report(0);
  report((await box.port(8080)).port);
  while (moment === "command") await box.run(`setsid ${sleeper} & head -c 100000 /dev/zero >file; sleep 0.1`);
};

export async function* killOwners(runtime: Runtime, rounds: number): AsyncGenerator<Round> {
  const home = await mkdtemp(join(tmpdir(), "sandport-owners-"));
  const engine = runtime === "docker" ? new TestEngine() : undefined;
  const options = { runtime, home, scope: home, ...(engine && { host: engine.host, image: BUSYBOX }) };
  const recipe = { module: await bundle("@sandport/provider-local"), export: "local", options };
  const provider: SandboxProvider<"endWithProcess"> = local(options);
  let createMs = performance.now();
  const bystander = await provider.create({ endWithProcess: true });
  createMs = performance.now() - createMs;

  const sleeper = `sleep ${randomInt(1_000_000, 9_999_999)}`;
  const scopeLabel = engine && (await scopeLabelOf(engine, bystander.id));
  const traces = async (): Promise<string[]> =>
    [
      ...(engine && scopeLabel ? await engine.containersWith(scopeLabel) : []).map((id) => `container ${id}`),
      ...(await processesWith([home, sleeper])),
      ...(await filesIn(home)),
    ].filter((trace) => !trace.includes(bystander.id));

  try {
    const before = await traces();
    for (let round = 0; round < rounds; ) {
      const wanted = MOMENTS[round % MOMENTS.length] as Moment;
      const child = startChild(recipe, {}, owner, { moment: wanted, sleeper });
      await child.next();
      const began = performance.now();
      const created = child.next().then(
        () => performance.now() - began,
        () => undefined,
      );
      const port = wanted === "create" ? undefined : await created.then(() => child.next());
      if (port && !(await traces()).some((trace) => trace.includes(sleeper)))
        throw new Error("No process is in sight.");
      await sleep(Math.random() * (wanted === "create" ? createMs : 300));
      await child.kill();
      const killedAt = performance.now();

      let leftovers: string[] = [];
      const isClean = async (): Promise<true | undefined> => {
        leftovers = (await traces()).filter((trace) => !before.includes(trace));
        if (port && (await accepts(port))) leftovers.push(`port ${port}`);
        return leftovers.length === 0 || undefined;
      };
      await poll(isClean, { timeoutMs: PATIENCE_MS, maxIntervalMs: 250 });
      const cleanMs = performance.now() - killedAt;
      before.push(...leftovers);
      if (!(await bystander.run("true")).ok) throw new Error("The bystander's sandbox was harmed.");

      const tookMs = await created;
      createMs = tookMs ?? createMs;
      // A kill that was meant for the create and came after it is tried again, unless it found something.
      const missed = wanted === "create" && tookMs !== undefined;
      if (missed && leftovers.length === 0) continue;
      round++;
      yield { moment: missed ? "idle" : wanted, leftovers, cleanMs };
    }
  } finally {
    await bystander.terminate();
    await provider.close();
    await rm(home, { recursive: true, force: true });
  }
}

/** The part of a sandbox's label that all of its scope share. */
async function scopeLabelOf(engine: TestEngine, id: string): Promise<string> {
  const shape = z.object({ Config: z.object({ Labels: z.object({ "sandport.v1.label": z.string() }) }) });
  const { Labels } = (await engine.ask("GET", `/containers/${id}/json`)).json(shape).Config;
  return Labels["sandport.v1.label"].replace(/\w+$/, "");
}

async function processesWith(words: readonly string[]): Promise<string[]> {
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const describe = async (pid: string): Promise<string> =>
    `process ${pid} ${(await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")).replaceAll("\0", " ")}`;
  return (await Promise.all(pids.map(describe))).filter((line) => words.some((word) => line.includes(word)));
}

async function filesIn(home: string): Promise<string[]> {
  const folders = ["owners", "namespaces/sandboxes", "namespaces/names"];
  const list = async (folder: string): Promise<string[]> =>
    (await readdir(join(home, folder)).catch(() => [])).map((name) => `file ${folder}/${name}`);
  return (await Promise.all(folders.map(list))).flat();
}

function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}
