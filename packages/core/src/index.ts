export type { Capability, Isolation, Traits } from "./api/capability.ts";
export type {
  CleanupReceipt,
  Command,
  CommandEnd,
  CommandResult,
  OutputChunk,
  RunOptions,
  StartOptions,
  TerminalSize,
} from "./api/command.ts";
export type { CreateOptions, Mount } from "./api/create-options.ts";
export type { Exclusions, FileContent, FileInfo, Files, TransferOptions } from "./api/files.ts";
export type { Job, JobInfo, ReadOptions, WaitCondition } from "./api/job.ts";
export type { Budgets, CallOptions, ProviderEvent, ProviderOptions } from "./api/provider-options.ts";
export type { PortAddress, PortForward, Sandbox, SandboxInfo, SandboxState } from "./api/sandbox.ts";
export { type ErrorCode, SandboxError } from "./api/sandbox-error.ts";
export type { SandboxProvider } from "./api/sandbox-provider.ts";
export { supports } from "./api/supports.ts";
export type { Tracer } from "./api/tracer.ts";
export { diagnostics } from "./handles/diagnostics.ts";
export { failover } from "./handles/failover/failover.ts";
