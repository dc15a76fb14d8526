import { abortedError, amend, asSandboxError, SandboxError, throwIfAborted } from "../api/sandbox-error.ts";
import { startTimer } from "../delivery/deadline.ts";
import { failureFields } from "../delivery/failure-fields.ts";
import { poll } from "../delivery/poll.ts";
import { sendOnce } from "../delivery/retry.ts";
import type { SandboxRecord, SandboxSpec } from "../driver/driver.ts";
import type { Backend } from "./backend.ts";
import { type Connection, connectionTo } from "./connections.ts";
import { madeWith, oldestFirst, tokenOf } from "./list.ts";
import { orphansOf } from "./orphans/orphans.ts";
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
  orphansOf(backend).open();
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
      if (SandboxError.is(failure)) void cleanUpAfter(backend, spec, failure, reply);
      throw failure;
    }
  }
}

/** A driver that could not stop may still deliver a sandbox, which nobody is waiting for any more. */
async function cleanUpAfter(
  backend: Backend,
  spec: SandboxSpec,
  failure: SandboxError,
  reply: Promise<SandboxRecord> | undefined,
): Promise<void> {
  const discardLate = async (): Promise<boolean | undefined> =>
    reply && discard(backend, backend.checked(await reply).id);
  if (failure.effect === "unknown" && (await discardLate().catch(() => false))) return;
  orphansOf(backend).noteFailure(spec, failure);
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
  const mayReturn = backend.driver.mayComeBack(id);
  if (!(await discard(backend, id))) {
    const message = `${error.message} Sandbox ${id} could not be deleted and may still be running: terminate it.`;
    return new SandboxError(error.code, message, { ...details, effect: "applied" });
  }
  if (!mayReturn) return amend(error, { effect, sandboxId: undefined });
  const message = `${error.message} Sandbox ${id} was stopped, but a request still on its way may boot it again: terminate it later.`;
  return new SandboxError(error.code, message, { ...details, effect: "unknown" });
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
  if (error.sandboxId !== undefined) throw await undoCreate(connectionTo(backend, error.sandboxId), error);
  if (error.effect === "none") throw error;

  const refused = error.effect === "applied";
  const record = await lookForToken(backend, spec.token, refused ? 0 : endsAt - performance.now(), signal);
  const failure = signal?.aborted ? abortedError(signal, "unknown") : refused ? error : undefined;
  if (failure) throw record ? await undoCreate(connectionTo(backend, record.id), failure) : failure;
  if (record) {
    const message = "The reply to create was lost, and the sandbox was found by its token.";
    backend.context.emit({
      type: "recovery",
      operation: "create",
      sandboxId: record.id,
      message,
      ...failureFields(error),
    });
    return record;
  }
  throw new SandboxError(
    "OUTCOME_UNKNOWN",
    `The create may have reached ${backend.name}, but no sandbox of it was found. ` +
      `This provider goes on looking until it is closed, and one that it misses ends by itself after ${spec.ttlMs} ms. ${error.message}`,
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
  const matches = oldestFirst(madeWith(backend, token, await backend.findOnce({ token }, undefined)));
  await discardAllBut(backend, matches, matches[0]?.id);
  return matches[0];
}

export async function discardAllBut(
  backend: Backend,
  records: SandboxRecord[],
  keptId: string | undefined,
): Promise<void> {
  const twins = records.filter(({ id }) => id !== keptId);
  const gone = await Promise.all(twins.map((twin) => discard(backend, twin.id)));
  const token = twins[0] && tokenOf(backend, twins[0]);
  if (token && gone.includes(false)) orphansOf(backend).noteTwins(token, keptId);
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
