import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { SandboxError } from "@sandport/core";
import { messageOf, poll } from "@sandport/core/internal";
import { tap } from "../faults/tap.ts";
import { recorded } from "./ledger.ts";
import { SELECTION_VARIABLE, type Selection } from "./selection.ts";
import { type Target, titleOf } from "./target.ts";

type Live = NonNullable<Selection["live"]>;

/** Some backends list a sandbox only once its create has finished. */
const LATE_CREATE_MS = 30_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs this same command again in a process group of its own, so that this process outlasts Ctrl-C and cleans up. */
export async function superviseLive(targets: readonly Target[]): Promise<number> {
  const scope = `conformance-${randomBytes(4).toString("hex")}`;
  console.error(describePlan(targets, scope));
  if (process.stdin.isTTY && !(await confirmed())) return 130;

  const folder = await mkdtemp(join(tmpdir(), "sandport-live-"));
  const live = { scope, ledger: join(folder, "ledger") };
  await writeFile(live.ledger, "");
  const run = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    stdio: ["ignore", "inherit", "inherit"],
    env: { ...process.env, [SELECTION_VARIABLE]: JSON.stringify({ live }) },
  });
  const interrupt = (): void => {
    console.error("Interrupted. Wait while the run's sandboxes are removed.");
    if (run.exitCode === null && run.signalCode === null) process.kill(-(run.pid as number), "SIGKILL");
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  const [code] = await once(run, "exit");

  const problems = (await Promise.all(targets.map((target) => sweep(target, live)))).flat();
  await rm(folder, { recursive: true });
  console.error(problems.length > 0 ? problems.join("\n") : `Removed what the run made in scope ${scope}.`);
  return problems.length > 0 ? 1 : (code ?? 130);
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

/** Gives a line for whatever could not be removed. */
async function sweep(target: Target, { scope, ledger }: Live): Promise<string[]> {
  const column = titleOf(target);
  const answered = recorded(ledger, column, "answered");
  const tokens = recorded(ledger, column, "creating");
  if (!target.live || tokens.length === 0) return [];
  const backend = await target.live.open();
  const { provider, driver } = tap(backend.provider({ scope }), { carry: (call) => call.send() });
  const problems: string[] = [];
  const attempt = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!SandboxError.is(error, "NOT_FOUND")) problems.push(`${column}: could not ${what}: ${messageOf(error)}`);
      return undefined;
    });

  const findLate = async (token: string): Promise<string | undefined> => {
    const records = await driver.find({ token }, AbortSignal.timeout(LATE_CREATE_MS));
    return records.find(({ label }) => label?.includes(token))?.id;
  };
  const late = tokens
    .filter((token) => !answered.includes(token))
    .map((token) =>
      attempt(
        "look for a late create",
        poll(() => findLate(token), { timeoutMs: LATE_CREATE_MS }),
      ),
    );
  const lateIds = (await Promise.all(late)).filter((id) => id !== undefined);
  const listed = provider.capabilities.list ? await attempt(`list scope ${scope}`, provider.list()) : [];
  for (const id of new Set([
    ...lateIds,
    ...(listed ?? []).map(({ id }) => id),
    ...recorded(ledger, column, "sandbox"),
  ])) {
    await attempt(`terminate ${id}`, provider.terminate(id));
  }
  for (const snapshot of recorded(ledger, column, "snapshot")) {
    await attempt(`delete snapshot ${snapshot}`, provider.deleteSnapshot(snapshot));
  }
  await provider.close();
  await backend.close?.();
  return problems;
}
