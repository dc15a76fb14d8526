// For a driver that talks to a service: paging, pacing, and what a failed request proves.
export { parseRetryAfter } from "../../delivery/retry-after.ts";
export { Pacer } from "./pacer.ts";
export { type Page, readPages } from "./read-pages.ts";
export { type SocketFailureOptions, socketFailure } from "./socket-failure.ts";
