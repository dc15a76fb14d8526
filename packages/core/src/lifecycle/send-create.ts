import { startTimer } from "../delivery/deadline.ts";
import { poll } from "../delivery/poll.ts";
import { sendOnce } from "../delivery/retry.ts";
import type { SandboxRecord, SandboxSpec } from "../drivers/driver.ts";
import {
  abortedError,
  amend,
  asSandboxError,
  messageOf,
  SandboxError,
  throwIfAborted,
} from "../errors/sandbox-error.ts";
import type { Backend } from "../provider/backend.ts";
import type { Connection } from "../sandbox/connections.ts";
import { decodeLabel } from "./label.ts";
import { oldestFirst } from "./list.ts";
import { discard } from "./terminate.ts";

type Signal = AbortSignal | undefined;

/** After an abort, the create under way gets this long to say what it made: that is surer than looking for it. */
const ABORT_GRACE_MS = 3000;

/** Has the backend make one machine, and finds it again if the reply is lost. If this fails, nothing known is left. */
export async function sendCreate(backend: Backend, spec: SandboxSpec, signal: Signal): Promise<SandboxRecord> {
  const { readyMs, requestMs, retryMs } = backend.budgets;
  const endsAt = performance.now() + readyMs;
  const timeoutMs = Math.min(requestMs, readyMs);
  let reply: Promise<SandboxRecord> | undefined;
  const send = (): Promise<SandboxRecord> =>
    withGrace(signal, (graceful) =>
      backend.call({ operation: "create", signal: graceful, timeoutMs }, async (deadline) => {
        reply = backend.driver.create(spec, deadline);
        return backend.checked(await reply);
      }),
    );
  try {
    const budgetMs = Math.min(retryMs, readyMs);
    return await sendOnce(send, { operation: "create", context: backend.context, signal, budgetMs });
  } catch (error) {
    try {
      return await recover(backend, spec, asSandboxError(error), endsAt, signal);
    } catch (failure) {
      // A driver that could not stop may still deliver a sandbox, which nobody is waiting for any more.
      const unaccounted = SandboxError.is(failure) && failure.effect === "unknown";
      if (unaccounted) reply?.then((late) => discard(backend, backend.checked(late).id)).catch(() => {});
      throw failure;
    }
  }
}

/** Deletes what a failed create made, and gives the error that says what is left. */
export async function undoCreate(
  connection: Connection,
  error: SandboxError,
  effect: "none" | "applied" = "none",
): Promise<SandboxError> {
  const { backend, id } = connection;
  const details = { cause: error.cause, sandboxId: id };
  // Counted before the delete, since a request that is answered after it may have come after it too.
  const mayReturn = connection.unanswered > 0;
  if (!(await discard(backend, id))) {
    const message = `${error.message} Sandbox ${id} could not be deleted and may still be running: terminate it.`;
    return new SandboxError(error.code, message, { ...details, effect: "applied" });
  }
  if (!mayReturn) return amend(error, { effect, sandboxId: undefined });
  const message = `${error.message} Sandbox ${id} was stopped, but a request still on its way may boot it again: terminate it later.`;
  return new SandboxError(error.code, message, { ...details, effect: "unknown" });
}

/** A proxy that repeats a create gives one good reply, so only a look shows that two were made. */
export async function discardTwins(backend: Backend, token: string, keptId: string): Promise<void> {
  const { context } = backend;
  try {
    const records = await backend.find({ token }, undefined);
    await discardAllBut(backend, madeWith(backend, token, records), keptId);
  } catch (error) {
    const message = `Could not check that this create made only one sandbox. ${messageOf(error)}`;
    context.emit({ type: "warning", operation: "create", sandboxId: keptId, message });
  }
}

async function recover(
  backend: Backend,
  spec: SandboxSpec,
  error: SandboxError,
  endsAt: number,
  signal: Signal,
): Promise<SandboxRecord> {
  if (error.code === "CONFLICT" && spec.nameKey !== undefined) {
    // A relay that sent the request twice makes a create collide with itself.
    const own = await findByToken(backend, spec.token).catch(() => undefined);
    if (own) return own;
    throw error;
  }
  if (error.sandboxId !== undefined) throw await undoCreate(backend.connections.open(error.sandboxId), error);
  if (error.effect === "none") throw error;

  const refused = error.effect === "applied";
  const record = await lookForToken(backend, spec.token, refused ? 0 : endsAt - performance.now(), signal);
  const failure = signal?.aborted ? abortedError(signal, "unknown") : refused ? error : undefined;
  if (failure) throw record ? await undoCreate(backend.connections.open(record.id), failure) : failure;
  if (record) {
    const message = "The reply to create was lost, and the sandbox was found by its token.";
    backend.context.emit({ type: "recovery", operation: "create", sandboxId: record.id, message });
    return record;
  }
  throw new SandboxError(
    "OUTCOME_UNKNOWN",
    `The create may have reached ${backend.name}, but no sandbox of it was found. ` +
      `If one was made, it ends by itself after ${spec.ttlMs} ms. ${error.message}`,
    { effect: "unknown", cause: error.cause ?? error },
  );
}

/** Looks at least once, even after an abort. */
async function lookForToken(
  backend: Backend,
  token: string,
  timeoutMs: number,
  signal: Signal,
): Promise<SandboxRecord | undefined> {
  const look = (): Promise<SandboxRecord | undefined> => findByToken(backend, token).catch(() => undefined);
  return poll(look, { timeoutMs, signal }).catch(look);
}

/** Keeps the oldest match, and deletes any twins that a repeated request made. */
async function findByToken(backend: Backend, token: string): Promise<SandboxRecord | undefined> {
  const { driver } = backend;
  const records = await backend.call({ operation: "list", signal: undefined }, (deadline) =>
    driver.find({ token }, deadline),
  );
  const matches = oldestFirst(madeWith(backend, token, records));
  await discardAllBut(backend, matches, matches[0]?.id);
  return matches[0];
}

function madeWith(backend: Backend, token: string, records: SandboxRecord[]): SandboxRecord[] {
  return records
    .filter((record) => decodeLabel(backend.context.scope, record.label)?.token === token)
    .map((record) => backend.checked(record));
}

async function discardAllBut(backend: Backend, records: SandboxRecord[], keptId: string | undefined): Promise<void> {
  const twins = records.filter(({ id }) => id !== keptId);
  await Promise.all(twins.map((twin) => discard(backend, twin.id)));
}

async function withGrace<T>(signal: Signal, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
  throwIfAborted(signal);
  const graceful = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startGrace = (): void => {
    timer = startTimer(ABORT_GRACE_MS, () => graceful.abort(signal?.reason));
  };
  signal?.addEventListener("abort", startGrace, { once: true });
  try {
    return await request(graceful.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", startGrace);
  }
}
