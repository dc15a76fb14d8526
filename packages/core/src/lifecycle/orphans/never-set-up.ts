import { asSandboxError, messageOf } from "../../api/sandbox-error.ts";
import type { SandboxRecord } from "../../driver/driver.ts";
import { isUntouched } from "../../guest/untouched.ts";
import type { Backend } from "../backend.ts";
import { isNeverBooted } from "../examine.ts";

type Signal = AbortSignal | undefined;

const ASKED_AT_ONCE = 8;

/** Those that no creator has set up or still can, and in which nobody has worked. One that does not answer is left out. */
export async function neverSetUp(backend: Backend, records: SandboxRecord[], signal: Signal): Promise<SandboxRecord[]> {
  const { readyMs, startMs } = backend.budgets;
  const old = records.filter(({ createdAt }) => createdAt && Date.now() - createdAt.getTime() >= readyMs + startMs);
  const found = new Set<SandboxRecord>();
  const queue = old.values();
  const work = async (): Promise<void> => {
    for (const record of queue) if (await wasNeverSetUp(backend, record, signal)) found.add(record);
  };
  await Promise.all(Array.from({ length: ASKED_AT_ONCE }, work));
  return old.filter((record) => found.has(record));
}

async function wasNeverSetUp(backend: Backend, record: SandboxRecord, signal: Signal): Promise<boolean> {
  const { id, state, failure } = record;
  if (state === "starting") return failure !== undefined || isNeverBooted(backend, record);
  if (state !== "running") return false;
  try {
    return await looksUntouched(backend, record, signal);
  } catch (error) {
    if (["ABORTED", "ACCESS_DENIED"].includes(asSandboxError(error).code)) throw error;
    backend.warn("list", id, `Could not tell whether sandbox ${id} was ever set up. ${messageOf(error)}`);
    return false;
  }
}

/** Changes nothing in the machine. */
export async function looksUntouched(
  backend: Backend,
  { id, createdAt }: SandboxRecord,
  signal: Signal,
): Promise<boolean> {
  const channel = createdAt && backend.driver.channel?.(id);
  if (!channel) return false;
  const machine = { providerName: backend.name, createdAt, timeoutMs: backend.budgets.requestMs };
  try {
    return await backend.read({ operation: "inspect", sandboxId: id, signal }, (deadline) =>
      isUntouched(channel, machine, deadline),
    );
  } finally {
    await channel.close?.().catch(() => {});
  }
}
