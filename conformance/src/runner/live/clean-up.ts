// The program that removes what a live run made.
import { SandboxError } from "@sandport/core";
import { messageOf, poll } from "@sandport/core/internal";
import { tap } from "../../faults/tap.ts";
import { insist } from "../../suite/insist.ts";
import { tuned } from "../../suite/tuned.ts";
import { families } from "../../targets/index.ts";
import { currentSelection, type Selection } from "../selection.ts";
import { type Target, titleOf } from "../target.ts";
import { recorded } from "./ledger.ts";
import { redact } from "./redact.ts";

type Live = NonNullable<Selection["live"]>;

/** Some backends list a sandbox only once its create has finished. */
const LATE_CREATE_MS = 30_000;

/** Gives a line for whatever could not be removed. */
async function cleanUp(target: Target, { scope, ledger }: Live, tuning: Selection): Promise<string[]> {
  const column = titleOf(target);
  const answered = recorded(ledger, column, "answered");
  const tokens = recorded(ledger, column, "creating");
  if (!target.live || tokens.length === 0) return [];
  const backend = tuned(await target.live.open(), tuning);
  const { provider, driver } = tap(backend.provider({ scope }), { carry: (call) => call.send() });
  const problems: string[] = [];
  const attempt = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!SandboxError.is(error, "NOT_FOUND"))
        problems.push(`${column}: could not ${what}: ${redact(messageOf(error))}`);
      return undefined;
    });

  const findLate = async (token: string): Promise<string | undefined> => {
    const records = await insist((signal) => driver.find({ token }, signal));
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
    await attempt(
      `delete snapshot ${snapshot}`,
      insist(async (signal) => driver.deleteSnapshot?.(snapshot, signal)),
    );
  }
  await provider.close();
  await backend.close?.();
  return problems;
}

const selection = currentSelection();
const { live, columns } = selection;
if (!live || !columns) throw new Error("This program is started by `npm run conformance -- --live`.");
const targets = Object.values(families)
  .flat()
  .filter((target) => columns.includes(titleOf(target)));
const problems = (await Promise.all(targets.map((target) => cleanUp(target, live, selection)))).flat();
console.error(problems.length > 0 ? problems.join("\n") : `Removed what the run made in scope ${live.scope}.`);
process.exitCode = problems.length > 0 ? 1 : 0;
