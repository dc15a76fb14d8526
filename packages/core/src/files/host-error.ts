import { ReadStream } from "node:fs";
import { messageOf, SandboxError } from "../api/sandbox-error.ts";

const FILE_CHUNK_BYTES = 512 * 1024;

/** The error for a failure on the caller's own disk. */
export function hostError(action: string, error: unknown): SandboxError {
  if (SandboxError.is(error)) return error;
  const errno = error instanceof Error && "code" in error ? String(error.code) : undefined;
  const code = errno === "ENOENT" ? "FILE_NOT_FOUND" : "INVALID_INPUT";
  return new SandboxError(code, `Cannot ${action}: ${messageOf(error)}.`, { effect: "none", errno, cause: error });
}

/** Gives a source's failures the shape of all others. Nothing has been changed by the time that one fails. */
export async function* fromHost(action: string, source: AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  try {
    // Asking for more once makes it read that much each time. At its usual 64 KiB, reading costs more than sending.
    if (source instanceof ReadStream && source.readableLength === 0) source.read(FILE_CHUNK_BYTES);
    for await (const chunk of source) {
      if (!(chunk instanceof Uint8Array)) throw new TypeError("its chunks must be Uint8Arrays");
      yield chunk;
    }
  } catch (error) {
    throw hostError(action, error);
  }
}
