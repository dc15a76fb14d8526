import { DEFAULT_WAIT_MS } from "../commands/wait-for.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { poll } from "../delivery/poll.ts";
import type { SandboxRecord } from "../drivers/driver.ts";
import { amend, asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import { createSandbox, NameTaken } from "./create.ts";
import type { CreatePlan } from "./create-plan.ts";
import { examine, type Finding } from "./examine.ts";
import { nameKeyOf } from "./label.ts";
import { holdersOf } from "./list.ts";
import { requestResume } from "./pause.ts";
import { unreachableError } from "./state-errors.ts";
import { terminate } from "./terminate.ts";
import { readyConditions } from "./workload.ts";

export interface Obtained {
  readonly found: SandboxAddress;
  readonly created: boolean;
}

/** The call that is settling each name in this process, whichever provider object it came through. */
const settling = new Map<string, { backend: Backend; outcome: Promise<Obtained | undefined> }>();

/** One that is gone, unreachable or paused is replaced, and left as it is. */
export async function getOrCreateByRef(
  backend: Backend,
  saved: SandboxAddress | undefined,
  plan: CreatePlan,
): Promise<Obtained> {
  const record = saved && (await backend.get(saved.id, plan.signal));
  const finding = record && (await settled(backend, record, plan, saved.generation));
  if (saved && finding?.is === "answering") return { found: saved, created: false };
  // Its silence may be that of the whole API, in which case this throws.
  if (record && finding?.is === "unreachable") await backend.get(record.id, plan.signal);
  return { found: await createSandbox(backend, plan), created: true };
}

/** Calls for one name take turns, and those that waited share what the first one found. */
export async function getOrCreateByName(backend: Backend, name: string, plan: CreatePlan): Promise<Obtained> {
  const key = `${backend.name} ${nameKeyOf(backend.context.scope, name)}`;
  for (let first = settling.get(key); first; first = settling.get(key)) {
    const { outcome } = first;
    const shared = await withDeadline("getOrCreate", Number.POSITIVE_INFINITY, plan.signal, () => outcome).catch(
      (error: unknown) => {
        throw amend(asSandboxError(error), { effect: "none" });
      },
    );
    if (shared && first.backend === backend) return { found: shared.found, created: false };
  }
  const obtained = claimName(backend, name, plan).finally(() => settling.delete(key));
  settling.set(key, { backend, outcome: obtained.catch(() => undefined) });
  return obtained;
}

async function claimName(backend: Backend, name: string, plan: CreatePlan): Promise<Obtained> {
  const attempt = async (): Promise<Obtained | undefined> => {
    const found = await adoptHolder(backend, name, plan);
    if (found) return { found, created: false };
    try {
      return { found: await createSandbox(backend, plan, name), created: true };
    } catch (error) {
      if (error instanceof NameTaken) return undefined;
      throw error;
    }
  };
  // The first try may spend any time on pulling an image, so the budget starts when it has lost the race.
  const obtained =
    (await attempt()) ?? (await poll(attempt, { timeoutMs: backend.budgets.readyMs, signal: plan.signal }));
  if (obtained) return obtained;
  const message = `${backend.name} says that the name is taken, but shows no sandbox that holds it. Try again.`;
  throw new SandboxError("CONFLICT", message, { effect: "none", retryable: true });
}

/** The oldest holder that answers. Undefined only when every holder is gone. */
async function adoptHolder(backend: Backend, name: string, plan: CreatePlan): Promise<SandboxAddress | undefined> {
  let failure: SandboxError | undefined;
  for (const record of await holdersOf(backend, name, plan.signal)) {
    let finding = await settled(backend, record, plan);
    if (finding.is === "paused" && backend.driver.resume) {
      await requestResume(backend, record.id, plan.signal);
      finding = await settled(backend, { ...record, state: "running" }, plan);
    }
    if (finding.is === "answering") return finding.address;
    if (finding.is === "unreachable") failure ??= finding.error;
    if (finding.is === "paused")
      failure ??= unreachableError(record.id, `is paused, and ${backend.name} did not resume it.`);
    if (finding.is === "gone" && backend.traits.atomicNames) await terminate(backend, record.id, plan.signal);
  }
  if (failure) throw failure;
  return undefined;
}

/** Waits while the sandbox starts, and while its creator puts its files and workload in place. */
async function settled(
  backend: Backend,
  first: SandboxRecord,
  plan: CreatePlan,
  generation?: string,
): Promise<Finding> {
  const { signal } = plan;
  const { id } = first;
  const { readyMs, retryMs } = backend.budgets;
  // Its creator most likely gave the same options, and so waits as long for its workload.
  const timeoutMs = readyConditions(plan).reduce((sum, wait) => sum + (wait.timeoutMs ?? DEFAULT_WAIT_MS), readyMs);
  let known: SandboxRecord | undefined = first;
  const check = async (): Promise<Finding | undefined> => {
    const record = known ?? (await backend.get(id, signal));
    known = undefined;
    if (!record) return { is: "gone" };
    // A backend says "running" well before a new sandbox answers.
    const startingMs = record.createdAt ? record.createdAt.getTime() + readyMs - Date.now() : 0;
    const budgetMs = generation === undefined ? Math.max(retryMs, Math.min(startingMs, readyMs)) : retryMs;
    const finding = await examine(backend, record, { signal, generation, budgetMs });
    const pending = finding.is === "starting" || (finding.is === "answering" && !finding.identity.ready);
    return pending ? undefined : finding;
  };
  const problem = `was not ready within ${timeoutMs} ms. If its creator has died, terminate it and try again.`;
  return (await poll(check, { timeoutMs, signal })) ?? { is: "unreachable", error: unreachableError(id, problem) };
}
