import { messageOf, SandboxError } from "../errors/sandbox-error.ts";

/** The error for a failure on the caller's own disk. */
export function hostError(action: string, error: unknown, effect: "none" | "unknown" = "none"): SandboxError {
  if (SandboxError.is(error)) return error;
  const errno = error instanceof Error && "code" in error ? String(error.code) : undefined;
  const code = errno === "ENOENT" ? "FILE_NOT_FOUND" : "INVALID_INPUT";
  return new SandboxError(code, `Cannot ${action}: ${messageOf(error)}.`, { effect, errno, cause: error });
}

/** Gives a source's failures the shape of all others. Nothing has been changed by the time that one fails. */
export async function* fromHost(action: string, source: AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of source) {
      if (!(chunk instanceof Uint8Array)) throw new TypeError("its chunks must be Uint8Arrays");
      yield chunk;
    }
  } catch (error) {
    throw hostError(action, error);
  }
}
