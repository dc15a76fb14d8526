import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { messageOf } from "@sandport/core/internal";
import { withTuning } from "../../suite/tuned.ts";
import { UsageError } from "../choose.ts";
import type { Options } from "../options.ts";
import { SELECTION_VARIABLE, type Selection } from "../selection.ts";
import { type Target, titleOf } from "../target.ts";

const CLEAN_UP = fileURLToPath(new URL("./clean-up.ts", import.meta.url));
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs this same command again, and then cleans up and reports, however the command ended. */
export async function superviseLive(targets: readonly Target[], options: Options): Promise<number> {
  if (!targets.some((target) => target.live)) throw new UsageError("--live is for gcp, aws and local:microsandbox.");
  for (const target of targets) await checkSettings(target, options);
  const scope = `conformance-${randomBytes(4).toString("hex")}`;
  console.error(describePlan(targets, scope));
  if (process.stdin.isTTY && !(await confirmed())) return 130;

  const folder = await mkdtemp(join(tmpdir(), "sandport-live-"));
  const live = { scope, ledger: join(folder, "ledger"), bugReport: join(folder, "report") };
  await writeFile(live.ledger, "");
  await writeFile(live.bugReport, "No case was started.");
  const run = startApart(process.argv.slice(1), { live });
  const interrupt = (): void => {
    console.error("Interrupted. Wait while the run's sandboxes are removed.");
    if (run.exitCode === null && run.signalCode === null) process.kill(-(run.pid as number), "SIGKILL");
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  const [code] = await once(run, "exit");

  const { budgets, image } = options;
  const [left] = await once(startApart([CLEAN_UP], { live, columns: targets.map(titleOf), budgets, image }), "exit");
  const report = [
    await readFile(live.bugReport, "utf8"),
    ...(code === null ? ["The run was interrupted."] : []),
    left === 0 ? "Clean-up: done." : "Clean-up: FAILED, something may be left.",
  ];
  await rm(folder, { recursive: true });
  console[options.json ? "error" : "log"](["", "To report a fault, paste this:", "```", ...report, "```"].join("\n"));
  return left === 0 ? (code ?? 130) : 1;
}

/** Making a provider sends nothing, and refuses a budget or an image that it cannot take. */
async function checkSettings(target: Target, options: Options): Promise<void> {
  try {
    const backend = await target.live?.open();
    await backend?.provider(withTuning({}, options)).close();
    await backend?.close?.();
  } catch (error) {
    throw new UsageError(`${titleOf(target)} cannot run with these settings: ${messageOf(error)}`);
  }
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
    "up to about 150 sandboxes (each living 15 minutes at most) and a few snapshots.",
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
