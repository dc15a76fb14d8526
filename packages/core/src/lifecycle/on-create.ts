import { amend, messageOf, SandboxError } from "../api/sandbox-error.ts";
import { withDeadline } from "../delivery/deadline.ts";
import type { SandboxAddress } from "../formats/ref.ts";

export type OnCreate = (address: SandboxAddress) => Promise<unknown>;

/** Carries what the caller's own code threw through the clean-up, as its `cause`. */
export class OnCreateFailed extends SandboxError {
  constructor(thrown: unknown) {
    super("INVALID_INPUT", `options.onCreate failed: ${messageOf(thrown)}`, { effect: "applied", cause: thrown });
  }
}

/** An abort does not wait for the callback, whose calls fail once its sandbox is deleted. */
export async function runOnCreate(
  onCreate: OnCreate,
  address: SandboxAddress,
  signal: AbortSignal | undefined,
): Promise<void> {
  await withDeadline("onCreate", Number.POSITIVE_INFINITY, signal, () =>
    onCreate(address).catch((thrown: unknown) => {
      throw SandboxError.is(thrown) ? amend(thrown, { effect: "applied" }) : new OnCreateFailed(thrown);
    }),
  );
}

/** The caller gets back what its callback threw, unless `undone` has to say that a sandbox is left. */
export function reportedError(failure: SandboxError, undone: SandboxError): unknown {
  return failure instanceof OnCreateFailed && undone.sandboxId === undefined ? failure.cause : undone;
}
