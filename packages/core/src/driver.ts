export type { SandboxErrorDetails } from "./api/sandbox-error.ts";
export type { Channel, ChannelLimits, ChannelRequest, HeldScript, HoldRequest } from "./driver/channel.ts";
export type {
  Driver,
  ExtendRequest,
  SandboxQuery,
  SandboxRecord,
  SandboxSpec,
  SnapshotRecord,
} from "./driver/driver.ts";
export type { DriverContext } from "./driver/driver-context.ts";
export * from "./driver/held-shells/index.ts";
export * from "./driver/requests/index.ts";
export { defineProvider } from "./handles/define-provider.ts";
