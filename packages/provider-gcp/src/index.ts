export { gcp } from "./gcp.ts";
export type { GcpOptions } from "./options.ts";
