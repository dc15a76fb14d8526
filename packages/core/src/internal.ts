// For this repository's other packages. Nothing here is published.
export { START } from "./commands/cursor.ts";
export { pause, withDeadline } from "./delivery/deadline.ts";
export { poll } from "./delivery/poll.ts";
export { parseRetryAfter } from "./delivery/retry-after.ts";
export { definitionOf, type ProviderDefinition } from "./drivers/definition.ts";
export { abortedError, amend, asSandboxError, messageOf, throwIfAborted } from "./errors/sandbox-error.ts";
export { type ArchiveEntry, archiveOf } from "./files/archive.ts";
export type * from "./guest/guest.ts";
export { goneError } from "./lifecycle/state-errors.ts";
export { invalidInput, limit, parseInput, unsupported } from "./validation/parse-input.ts";
export * as schemas from "./validation/schemas.ts";
