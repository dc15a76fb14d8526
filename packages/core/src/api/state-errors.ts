import { SandboxError } from "./sandbox-error.ts";

export function goneError(
  sandboxId: string,
  cause?: unknown,
  reason = "it was terminated, expired or was replaced",
): SandboxError {
  const message = `Sandbox ${sandboxId} is gone: ${reason}. Create another.`;
  return new SandboxError("SANDBOX_GONE", message, { effect: "none", sandboxId, cause });
}

/** To a handle the sandbox is gone. To a lookup it is there, but cannot be reached. */
export function recordsLostError(code: "SANDBOX_GONE" | "SANDBOX_UNREACHABLE", sandboxId: string): SandboxError {
  const message =
    `Sandbox ${sandboxId} is running, but sandport's records in it are gone, with its jobs and idempotency keys. ` +
    "If it has a name, getOrCreate by that name sets it up again and keeps its files. Otherwise terminate it.";
  return new SandboxError(code, message, { effect: "none", sandboxId });
}

export function pausedError(sandboxId: string): SandboxError {
  const message = `Sandbox ${sandboxId} is paused. Call resume() on it first.`;
  return new SandboxError("SANDBOX_PAUSED", message, { effect: "none", sandboxId });
}

/** `problem` follows the sandbox's id: "is still starting." */
export function unreachableError(sandboxId: string, problem: string, cause?: unknown): SandboxError {
  const details = { effect: "none", retryable: true, sandboxId, cause } as const;
  return new SandboxError("SANDBOX_UNREACHABLE", `Sandbox ${sandboxId} ${problem}`, details);
}
