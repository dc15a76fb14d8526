export type {
  CleanupReceipt,
  Command,
  CommandEnd,
  CommandResult,
  OutputChunk,
  RunOptions,
  StartOptions,
} from "./commands/command.ts";
export type { Job, JobInfo, ReadOptions, WaitCondition } from "./commands/job.ts";
export { type ErrorCode, SandboxError } from "./errors/sandbox-error.ts";
export type { FileContent, FileInfo, Files, TransferOptions } from "./files/files.ts";
export type { CreateOptions, Mount } from "./lifecycle/create-options.ts";
export type { Capability, Isolation, Traits } from "./provider/capability.ts";
export type { Budgets, CallOptions, ProviderEvent, ProviderOptions } from "./provider/provider-options.ts";
export type { SandboxProvider } from "./provider/sandbox-provider.ts";
export { supports } from "./provider/supports.ts";
export { diagnostics } from "./sandbox/diagnostics.ts";
export type { PortAddress, Sandbox, SandboxInfo, SandboxState } from "./sandbox/sandbox.ts";
