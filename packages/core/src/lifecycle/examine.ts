import type { SandboxRecord } from "../drivers/driver.ts";
import { asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import type { GuestIdentity } from "../guest/guest.ts";
import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import { probe } from "./probe.ts";
import { unreachableError } from "./state-errors.ts";
import { discard } from "./terminate.ts";

/** What a sandbox turned out to be, from the backend's record and the guest's own word. */
export type Finding =
  | { readonly is: "answering"; readonly address: SandboxAddress; readonly identity: GuestIdentity }
  | { readonly is: "unreachable"; readonly error: SandboxError }
  /** "vacant" is gone as well, but must not be deleted: a create may be about to use that machine. */
  | { readonly is: "starting" | "paused" | "gone" | "vacant" };

export interface ExamineOptions {
  readonly signal: AbortSignal | undefined;
  /** From a ref or a handle. Any other machine is not that sandbox. */
  readonly generation?: string | undefined;
  /** How long a silent guest is asked. Default `retryMs`. */
  readonly budgetMs?: number | undefined;
}

/** Wakes nothing. A denial or an outage of the backend's API is thrown, since it says nothing about the sandbox. */
export async function examine(backend: Backend, record: SandboxRecord, options: ExamineOptions): Promise<Finding> {
  const { id, state } = record;
  if (state === "terminated") return { is: "gone" };
  if (state === "paused") return { is: "paused" };
  // One whose creator died between its two steps will never be booted.
  if (state === "starting") return { is: backend.driver.boot && !mayBeStarting(backend, record) ? "gone" : "starting" };
  if (state !== "running") {
    const message = `${backend.name} reports sandbox ${id} in a state that this release of sandport does not know.`;
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "none", sandboxId: id });
  }

  const { signal, generation, budgetMs = backend.budgets.retryMs } = options;
  let identity: GuestIdentity | "blank" | "replaced";
  try {
    identity = await probe(backend, { operation: "identify", id, budgetMs, signal }, (guest, deadline) =>
      guest.identify(deadline),
    );
  } catch (error) {
    return findingFor(id, asSandboxError(error));
  }
  if (identity === "blank" && backend.driver.bootsOnCall) {
    await stopBlankMachine(backend, id);
    return { is: "vacant" };
  }
  if (typeof identity === "string") {
    const awaitsInit = identity === "blank" ? mayBeStarting(backend, record) : backend.traits.snapshotRestartsWorkload;
    return { is: generation === undefined && awaitsInit ? "starting" : "gone" };
  }
  if ((generation ?? identity.generation) !== identity.generation) return { is: "gone" };
  const expiresAt = identity.expiresAt ?? expiryOf(backend, record);
  const address = { id, generation: identity.generation, workdir: identity.workdir, expiresAt };
  return { is: "answering", address, identity };
}

/** Asking booted this machine. One whose id comes from a name is left, as another caller may be creating it. */
export async function stopBlankMachine(backend: Backend, id: string): Promise<void> {
  if (backend.driver.bootsOnCall?.idComesFromName(id) === false) await discard(backend, id);
}

/** Where the backend does not say, the latest that it can be. */
export function expiryOf({ driver }: Backend, { expiresAt, createdAt }: SandboxRecord): Date {
  return expiresAt ?? new Date((createdAt?.getTime() ?? Date.now()) + driver.traits.maxTtlMs);
}

/** Where a snapshot restarts the machine, one of any age may be half way through that. */
function mayBeStarting({ budgets, traits }: Backend, { createdAt }: SandboxRecord): boolean {
  return (
    traits.snapshotRestartsWorkload || createdAt === undefined || Date.now() - createdAt.getTime() < budgets.readyMs
  );
}

function findingFor(id: string, error: SandboxError): Finding {
  switch (error.code) {
    case "SANDBOX_GONE":
      return { is: "gone" };
    case "SANDBOX_PAUSED":
      return { is: "paused" };
    case "SANDBOX_UNREACHABLE":
    case "UNEXPECTED_RESPONSE":
    case "GUEST_REFUSED": {
      const problem = `is listed as running but does not answer. The last probe: ${error.message}`;
      return { is: "unreachable", error: unreachableError(id, problem, error.cause ?? error) };
    }
    default:
      throw error;
  }
}
