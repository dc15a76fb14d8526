export type { Channel, ChannelLimits, ChannelRequest } from "./drivers/channel.ts";
export { defineProvider } from "./drivers/define-provider.ts";
export type { Driver, SandboxQuery, SandboxRecord, SandboxSpec } from "./drivers/driver.ts";
export type { DriverContext } from "./drivers/driver-context.ts";
export type { SandboxErrorDetails } from "./errors/sandbox-error.ts";
