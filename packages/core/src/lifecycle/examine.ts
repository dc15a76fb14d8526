import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { unreachableError } from "../api/state-errors.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { GuestIdentity } from "../driver/guest.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import { identifyGuest } from "./ask-guest.ts";
import type { Backend } from "./backend.ts";

/** What a sandbox turned out to be, from the backend's record and the guest's own word. */
export type Finding =
  | { readonly is: "answering"; readonly address: SandboxAddress; readonly identity: GuestIdentity }
  | { readonly is: "unreachable"; readonly error: SandboxError }
  /** It runs, but its guest has no records: they were destroyed, or no `init` has come yet. It may hold someone's work. */
  | { readonly is: "blank" }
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
  const { driver } = backend;
  const { id, state } = record;
  if (state === "terminated" || record.failure) return { is: "gone" };
  if (state === "paused") return { is: "paused" };
  if (state === "starting") return { is: isNeverBooted(backend, record) ? "gone" : "starting" };
  if (state !== "running") {
    const message = `${backend.name} reports sandbox ${id} in a state that this release of sandport does not know.`;
    throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "none", sandboxId: id });
  }

  const { signal, generation, budgetMs = backend.budgets.retryMs } = options;
  let identity: GuestIdentity | "blank" | "replaced";
  try {
    identity = await identifyGuest(backend, id, budgetMs, signal);
  } catch (error) {
    return findingFor(id, asSandboxError(error));
  }
  if (typeof identity === "string") {
    const is = await driver.meetStranger(id, identity);
    // Whatever starts there will be another generation.
    return { is: is === "starting" && generation !== undefined ? "gone" : is };
  }
  if ((generation ?? identity.generation) !== identity.generation) return { is: "gone" };
  // The guest knows only the expiry that it was made with.
  const moved = backend.capabilities.extend ? driver.expiryIn(record) : undefined;
  const expiresAt = moved ?? identity.expiresAt ?? expiryOf(backend, record);
  const address = { id, generation: identity.generation, workdir: identity.workdir, expiresAt };
  return { is: "answering", address, identity };
}

/** Its creator died between the two steps of a create. */
export function isNeverBooted({ driver }: Backend, record: SandboxRecord): boolean {
  const { state, progress } = record;
  return state === "starting" && !!driver.boot && progress === undefined && !driver.mayBeStarting(record);
}

/** Where the backend does not say, the latest that it can be. */
export function expiryOf({ driver }: Backend, { expiresAt, createdAt }: SandboxRecord): Date {
  return expiresAt ?? new Date((createdAt?.getTime() ?? Date.now()) + driver.traits.maxTtlMs);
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
      const problem = `is listed as running but does not answer. The last try: ${error.message}`;
      return { is: "unreachable", error: unreachableError(id, problem, error.cause ?? error) };
    }
    default:
      throw error;
  }
}
