import { SandboxError } from "../errors/sandbox-error.ts";

export function goneError(sandboxId: string, cause?: unknown): SandboxError {
  const message = `Sandbox ${sandboxId} is gone: it was terminated, expired or was replaced. Create another.`;
  return new SandboxError("SANDBOX_GONE", message, { effect: "none", sandboxId, cause });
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
