import { unreachableError } from "../api/state-errors.ts";
import { DEFAULT_WAIT_MS } from "../commands/wait-for.ts";
import { poll } from "../delivery/poll.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { GuestIdentity } from "../driver/guest.ts";
import type { Backend } from "./backend.ts";
import type { CreatePlan } from "./create-plan.ts";
import { examine, type Finding } from "./examine.ts";
import { deadlySilenceMs } from "./heartbeat.ts";
import { readyConditions } from "./workload.ts";

/** "abandoned" is half set up, and its creator has died. */
export type Settled = Finding | { readonly is: "abandoned"; readonly identity: GuestIdentity };

interface SettleOptions {
  /** From a ref. */
  readonly generation?: string | undefined;
  /** Default true. Otherwise one that no `init` has reached is given as it is. */
  readonly awaitInit?: boolean | undefined;
}

/** How long another creator is waited for. It most likely gave the same options, and so waits as long for its workload. */
export function patienceMs({ budgets }: Backend, plan: CreatePlan): number {
  return readyConditions(plan).reduce((sum, wait) => sum + (wait.timeoutMs ?? DEFAULT_WAIT_MS), budgets.readyMs);
}

/** Waits while the sandbox starts, and while its creator puts its files and workload in place. */
export async function settle(
  backend: Backend,
  first: SandboxRecord,
  plan: CreatePlan,
  { generation, awaitInit = true }: SettleOptions = {},
): Promise<Settled> {
  const { signal } = plan;
  const { id } = first;
  const { readyMs, retryMs, startMs } = backend.budgets;
  const timeoutMs = patienceMs(backend, plan);
  let known: SandboxRecord | undefined = first;
  let state: Finding["is"] | undefined;
  let stateSince = performance.now();
  const endsAt = stateSince + startMs + timeoutMs;

  function conclusion(record: SandboxRecord, finding: Finding, unchangedMs: number): Settled | undefined {
    if (finding.is === "starting") return awaitInit ? undefined : finding;
    if (finding.is === "blank") {
      const awaited = awaitInit && generation === undefined && backend.driver.mayBeStarting(record);
      return awaited && unchangedMs < readyMs ? undefined : finding;
    }
    if (finding.is !== "answering" || finding.identity.ready) return finding;
    const { identity } = finding;
    const ageMs = Math.max(record.createdAt ? Date.now() - record.createdAt.getTime() : 0, unchangedMs);
    const { creatorSilentMs } = identity;
    // A 0.1.0 creator gives no heartbeat, so it gets all the time that its budgets allowed.
    const dead =
      creatorSilentMs === undefined ? ageMs >= timeoutMs : creatorSilentMs >= deadlySilenceMs(backend.budgets);
    return dead ? { is: "abandoned", identity } : undefined;
  }

  const problem = `is still being set up after ${timeoutMs} ms. Call again to go on waiting for it.`;
  const late: Settled = { is: "unreachable", error: unreachableError(id, problem) };
  const check = async (): Promise<Settled | undefined> => {
    const record = known ?? (await backend.get(id, signal));
    known = undefined;
    if (!record) return { is: "gone" };
    // A backend says "running" well before a new sandbox answers.
    const startingMs = record.createdAt ? record.createdAt.getTime() + readyMs - Date.now() : 0;
    const budgetMs = generation === undefined ? Math.max(retryMs, Math.min(startingMs, readyMs)) : retryMs;
    const finding = await examine(backend, record, { signal, generation, budgetMs });
    // A slow step has a budget of its own.
    if (finding.is !== state || record.progress !== undefined) [state, stateSince] = [finding.is, performance.now()];
    const unchangedMs = performance.now() - stateSince;
    const settled = conclusion(record, finding, unchangedMs);
    // Its creator lives, and may take as long as the sandbox does.
    if (!settled && finding.is === "answering" && finding.identity.withheld) return undefined;
    return settled ?? (unchangedMs >= timeoutMs || performance.now() >= endsAt ? late : undefined);
  };
  return (await poll(check, { timeoutMs: Number.POSITIVE_INFINITY, signal })) ?? late;
}
