import { amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { withDeadline } from "../delivery/deadline.ts";

type Signal = AbortSignal | undefined;

/** Sends one handle's input, resizes and signals in the order of the calls, awaited or not. */
export class InputQueue {
  /** Settles when all calls so far have. It gives the failure that those behind them share. */
  #last: Promise<SandboxError | undefined> | undefined;
  #pending = 0;

  add(send: () => Promise<void>, signal: Signal): Promise<void> {
    const before = this.#last;
    const sent = before ? awaitTurn(before, signal).then(send) : send();
    this.#last = Promise.all([before, sent.then(() => undefined, failureToShare)]).then(([first, own]) => first ?? own);
    this.#pending++;
    // The caller goes on only after this, so a call that it makes having seen a failure does not share it.
    return sent.finally(() => {
      if (--this.#pending === 0) this.#last = undefined;
    });
  }
}

/** Input behind a write that failed is not sent, or the command would read it with a part missing. */
async function awaitTurn(before: Promise<SandboxError | undefined>, signal: Signal): Promise<void> {
  const failure = await withDeadline("write", Number.POSITIVE_INFINITY, signal, () => before).catch(
    (error: unknown) => {
      throw amend(asSandboxError(error), { effect: "none" });
    },
  );
  if (!failure) return;
  const message = `This was not sent, because a call to the job before it failed: ${failure.message}`;
  throw new SandboxError(failure.code, message, { effect: "none", jobId: failure.jobId, cause: failure });
}

/** A write that its caller took back in time leaves no hole. */
function failureToShare(error: unknown): SandboxError | undefined {
  const failure = asSandboxError(error);
  return failure.code === "ABORTED" && failure.effect === "none" ? undefined : failure;
}
