// Where the backend lets two creates take one name, each creator looks again before it marks its sandbox ready.
// Of any two, at least one then sees the other. The younger always gives way. The older gives way only if the younger
// has become ready, which shows that it looked too soon. Nobody is handed a sandbox that is not ready.
import { poll } from "../delivery/poll.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { Backend } from "./backend.ts";
import type { Contender } from "./create.ts";
import type { CreatePlan } from "./create-plan.ts";
import { holdersOf, madeWith, oldestFirst, tokenOf } from "./list.ts";
import { settle } from "./settle.ts";

/** How long a creator waits for a listing to catch up with its own sandbox. */
const LISTING_LAG_MS = 10_000;

/** `passedOver` are the holders that were found gone before `own` was made. */
export async function isOutranked(
  backend: Backend,
  name: string,
  plan: CreatePlan,
  own: Contender,
  passedOver: ReadonlySet<string>,
): Promise<boolean> {
  const listed = await listingWith(backend, name, own.id, plan.signal);
  const self = listed.find(({ id }) => id === own.id) ?? own;
  const twins = madeWith(backend, tokenOf(backend, own), listed).map(({ id }) => id);
  const rivals = listed.filter(
    ({ id, state }) => state !== "terminated" && id !== own.id && !twins.includes(id) && !passedOver.has(id),
  );
  if (oldestFirst([self, ...rivals])[0] !== self) return true;
  if (own.readyFromStart) return false;
  for (const rival of rivals) {
    // One that no `init` has reached has not looked yet, and will see this one when it does.
    const { is } = await settle(backend, rival, plan, { awaitInit: false });
    if (is === "answering" || is === "paused" || is === "unreachable") return true;
  }
  return false;
}

/** A listing that does not yet show this sandbox may not show an older one either. */
async function listingWith(
  backend: Backend,
  name: string,
  ownId: string,
  signal: AbortSignal | undefined,
): Promise<SandboxRecord[]> {
  let listed: SandboxRecord[] = [];
  const showsOwn = async (): Promise<SandboxRecord | undefined> => {
    listed = await holdersOf(backend, name, signal);
    return listed.find(({ id, unlisted }) => id === ownId && !unlisted);
  };
  await poll(showsOwn, { timeoutMs: Math.min(LISTING_LAG_MS, backend.budgets.readyMs), signal });
  return listed;
}
