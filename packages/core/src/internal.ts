// For this repository's other packages. Nothing here is published.

export { invalidInput, limit, parseInput, unsupported } from "./api/parse-input.ts";
export { abortedError, amend, asSandboxError, messageOf, throwIfAborted } from "./api/sandbox-error.ts";
export * as schemas from "./api/schemas.ts";
export { goneError, pausedError } from "./api/state-errors.ts";
export { pause, withDeadline } from "./delivery/deadline.ts";
export { poll } from "./delivery/poll.ts";
export { parseRetryAfter } from "./delivery/retry-after.ts";
export { retryQuietly } from "./delivery/retry-quietly.ts";
export { definitionOf, type ProviderDefinition } from "./driver/definition.ts";
export type * from "./driver/guest.ts";
export { type ArchiveEntry, archiveOf } from "./formats/archive.ts";
export { START } from "./formats/cursor.ts";
export { scopeKeyOf } from "./formats/label.ts";
export { shellGuest } from "./guest/shell-guest.ts";
export { Connection } from "./tunnels/connection.ts";
export { encodeFrame, FIRST_CLIENT_ID, type Frame, FrameDecoder } from "./tunnels/frames.ts";
export { relayProgram } from "./tunnels/relay-program.ts";
