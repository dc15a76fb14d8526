import { type ErrorCode, SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";

/** Failures that come before anything is changed, by the package's code in lower case. */
const refusals: Record<string, ErrorCode> = {
  sandboxnotfound: "SANDBOX_GONE",
  sandboxreplaced: "SANDBOX_GONE",
  sandboxnotrunning: "SANDBOX_UNREACHABLE",
  sandboxalreadyexists: "CONFLICT",
  imagenotfound: "NOT_FOUND",
  snapshotnotfound: "NOT_FOUND",
  image: "PROVIDER_UNAVAILABLE",
  invalidconfig: "INVALID_INPUT",
  libkrunfwnotfound: "PROVIDER_UNAVAILABLE",
  unsupported: "UNSUPPORTED",
};

export function translate(cause: unknown): SandboxError {
  if (SandboxError.is(cause)) return cause;
  const words = messageOf(cause);
  // An error for which the package has no class carries its kind at the head of its message.
  const kind = /^\[(\w+)\]/.exec(words)?.[1] ?? String((cause as { code?: unknown } | null)?.code);
  const code = refusals[kind.toLowerCase()];
  const message = `microsandbox: ${words}`;
  if (code)
    return new SandboxError(code, message, { effect: "none", retryable: code === "SANDBOX_UNREACHABLE", cause });
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "unknown", retryable: true, cause });
}

/** Gives undefined in place of one kind of failure. */
export function unless(code: ErrorCode): (cause: unknown) => undefined {
  return (cause) => {
    const error = translate(cause);
    if (error.code !== code) throw error;
    return undefined;
  };
}
