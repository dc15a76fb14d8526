// For a driver that can hold a shell open in its sandbox.
export type { ShellStream } from "./shell.ts";
export { type ShellChannelOptions, shellChannel } from "./shell-channel.ts";
export type { OpenShell } from "./shell-pool.ts";
