import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { SELECTION_VARIABLE, type Selection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";

const SWEEP = fileURLToPath(new URL("./sweep.ts", import.meta.url));
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs this same command again, and then the sweep, however the command ended. */
export async function superviseLive(targets: readonly Target[]): Promise<number> {
  const scope = `conformance-${randomBytes(4).toString("hex")}`;
  console.error(describePlan(targets, scope));
  if (process.stdin.isTTY && !(await confirmed())) return 130;

  const folder = await mkdtemp(join(tmpdir(), "sandport-live-"));
  const live = { scope, ledger: join(folder, "ledger") };
  await writeFile(live.ledger, "");
  const run = startApart(process.argv.slice(1), { live });
  const interrupt = (): void => {
    console.error("Interrupted. Wait while the run's sandboxes are removed.");
    if (run.exitCode === null && run.signalCode === null) process.kill(-(run.pid as number), "SIGKILL");
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  const [code] = await once(run, "exit");

  const [swept] = await once(startApart([SWEEP], { live, columns: targets.map(titleOf) }), "exit");
  await rm(folder, { recursive: true });
  return swept === 0 ? (code ?? 130) : 1;
}

/** In a process group of its own. Ctrl-C reaches all of this one, and ends the helper that compiles lazy imports. */
function startApart(args: readonly string[], selection: Selection): ChildProcess {
  return spawn(process.execPath, [...process.execArgv, ...args], {
    detached: true,
    stdio: ["ignore", "inherit", "inherit"],
    env: { ...process.env, [SELECTION_VARIABLE]: JSON.stringify(selection) },
  });
}

function describePlan(targets: readonly Target[], scope: string): string {
  return [
    `This run uses your real account, which may be billed. In scope ${scope} it creates, for each provider,`,
    "up to about 120 sandboxes (about 40 at a time, living 15 minutes at most) and a few snapshots.",
    "It removes them when it ends, after Ctrl-C too.",
    ...targets.map((target) => {
      const more = target.live?.alsoCreates;
      return `  ${titleOf(target)}${more ? `: also ${more}` : ""}`;
    }),
  ].join("\n");
}

async function confirmed(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Go on? [y/N] ").catch(() => "");
  terminal.close();
  return /^y/i.test(answer);
}
