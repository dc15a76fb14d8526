import { SandboxError } from "../api/sandbox-error.ts";
import { unreachableError } from "../api/state-errors.ts";
import { poll } from "../delivery/poll.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { Backend } from "./backend.ts";
import { type Contender, createSandbox, NameTaken } from "./create.ts";
import type { CreatePlan } from "./create-plan.ts";
import { warnOfOtherHolders } from "./get.ts";
import { holdersOf } from "./list.ts";
import { requestResume } from "./pause.ts";
import { isOutranked } from "./rivals.ts";
import { type Settled, settle } from "./settle.ts";
import { type Holder, type Obtained, removeAbandoned, setUpAgain, wasNeverHandedOut } from "./take-over.ts";
import { terminate } from "./terminate.ts";

/** Finds the sandbox that holds a name, or makes it, whatever other processes are doing. */
export async function claimName(backend: Backend, name: string, plan: CreatePlan): Promise<Obtained> {
  const attempt = (): Promise<Obtained | undefined> =>
    adoptOrCreate(backend, name, plan).catch((error: unknown) => {
      if (error instanceof NameTaken) return undefined;
      throw error;
    });
  // The first try may spend any time on pulling an image, so the budget starts when it has lost the race.
  const obtained =
    (await attempt()) ?? (await poll(attempt, { timeoutMs: backend.budgets.readyMs, signal: plan.signal }));
  if (obtained) return obtained;
  const message = `${backend.name} says that the name is taken, but shows no sandbox that holds it. Try again.`;
  throw new SandboxError("CONFLICT", message, { effect: "none", retryable: true });
}

async function adoptOrCreate(backend: Backend, name: string, plan: CreatePlan): Promise<Obtained> {
  const holders = await holdersOf(backend, name, plan.signal);
  const adopted = await adoptHolder(backend, name, holders, plan);
  if (adopted) return adopted;
  const passedOver = new Set(holders.map(({ id }) => id));
  const lookAgain = (own: Contender): Promise<boolean> => isOutranked(backend, name, plan, own, passedOver);
  const claim = { name, isOutranked: backend.traits.atomicNames ? undefined : lookAgain };
  return { found: await createSandbox(backend, plan, claim), created: true };
}

/** The oldest holder that answers, or else one that can be set up again. Undefined only when every holder is gone. */
async function adoptHolder(
  backend: Backend,
  name: string,
  holders: SandboxRecord[],
  plan: CreatePlan,
): Promise<Obtained | undefined> {
  let failure: SandboxError | undefined;
  let mendable: Holder | undefined;
  for (const [index, record] of holders.entries()) {
    const finding = await settleAwake(backend, record, plan);
    switch (finding.is) {
      case "answering":
        await warnOfOtherHolders(backend, record.id, holders.slice(index + 1), plan.signal);
        return { found: finding.address, created: false };
      case "unreachable":
        failure ??= finding.error;
        break;
      case "paused":
        failure ??= unreachableError(record.id, `is paused, and ${backend.name} did not resume it.`);
        break;
      case "blank":
        mendable ??= { name, record };
        break;
      case "abandoned": {
        const holder = { name, record, identity: finding.identity };
        if (wasNeverHandedOut(backend, record, finding.identity)) await removeAbandoned(backend, holder, plan);
        else mendable ??= holder;
        break;
      }
      case "gone":
        if (backend.traits.atomicNames) await terminate(backend, record.id, plan.signal);
    }
  }
  if (failure) throw failure;
  return mendable && setUpAgain(backend, mendable, plan);
}

async function settleAwake(backend: Backend, record: SandboxRecord, plan: CreatePlan): Promise<Settled> {
  const finding = await settle(backend, record, plan);
  if (finding.is !== "paused" || !backend.driver.resume) return finding;
  await requestResume(backend, record.id, plan.signal);
  return settle(backend, { ...record, state: "running" }, plan);
}
