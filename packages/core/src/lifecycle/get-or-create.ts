import { amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { nameKeyOf } from "../formats/label.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "./backend.ts";
import { claimName } from "./claim-name.ts";
import { createSandbox } from "./create.ts";
import { type CreatePlan, isOpenEnded } from "./create-plan.ts";
import { patienceMs, settle } from "./settle.ts";
import type { Obtained } from "./take-over.ts";

interface Attempt {
  readonly backend: Backend;
  /** Equal for calls that are known to mean one sandbox. */
  readonly target: string;
  readonly plan: CreatePlan;
  readonly outcome: Promise<Obtained>;
}

/** The calls that are claiming a name in this process. */
const attempts = new Set<Attempt>();

/** One that is gone, unreachable or paused is replaced, and left as it is. */
export async function getOrCreateByRef(
  backend: Backend,
  saved: SandboxAddress | undefined,
  plan: CreatePlan,
): Promise<Obtained> {
  const record = saved && (await backend.get(saved.id, plan.signal));
  const finding = record && (await settle(backend, record, plan, { generation: saved.generation }));
  if (saved && finding?.is === "answering") return { found: finding.address, created: false };
  // Its silence may be that of the whole API, in which case this throws.
  if (record && finding?.is === "unreachable") await backend.get(record.id, plan.signal);
  if (record && finding?.is === "blank") {
    const message = `Sandbox ${record.id} has lost sandport's records, so another is made. It is left running, with its files.`;
    backend.warn("getOrCreate", record.id, message);
  }
  return { found: await createSandbox(backend, plan), created: true };
}

/** A provider's calls for one name share one attempt, and its outcome. */
export async function getOrCreateByName(backend: Backend, name: string, plan: CreatePlan): Promise<Obtained> {
  const place = await backend.place(plan.signal);
  const target = JSON.stringify([backend.name, place, nameKeyOf(backend.context.scope, name)]);
  const sameTarget = (): Attempt[] => [...attempts].filter((attempt) => attempt.target === target);
  for (;;) {
    const own = sameTarget().find((attempt) => attempt.backend === backend);
    if (!own) break;
    const setUpMs = isOpenEnded(own.plan) ? own.plan.machine.ttlMs : 0;
    const shared = await join(own, backend.budgets.startMs + patienceMs(backend, plan) + setUpMs, plan.signal);
    if (shared) return { found: shared.found, created: false };
  }

  // Another provider object that looks in the same place is let go first, which spares a race. It may have other
  // credentials and budgets, so its failure is not this call's.
  const [neighbour] = place === undefined ? [] : sameTarget();
  const turn = neighbour && join(neighbour, backend.budgets.readyMs, plan.signal).catch(() => {});
  const outcome = Promise.resolve(turn)
    .then(() => claimName(backend, name, plan))
    .finally(() => attempts.delete(attempt));
  const attempt: Attempt = { backend, target, plan, outcome };
  attempts.add(attempt);
  return outcome;
}

/** Undefined if the attempt was aborted, which is its own caller's affair. */
async function join(
  attempt: Attempt,
  budgetMs: number,
  signal: AbortSignal | undefined,
): Promise<Obtained | undefined> {
  await withDeadline("getOrCreate", budgetMs, signal, () => attempt.outcome.catch(() => {})).catch((error: unknown) => {
    throw amend(asSandboxError(error), { effect: "none" });
  });
  return attempt.outcome.catch((error: unknown) => {
    if (SandboxError.is(error, "ABORTED")) return undefined;
    throw error;
  });
}
