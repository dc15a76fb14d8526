import { C as StartOptions, D as ProviderOptions, E as ProviderEvent, S as RunOptions, T as CallOptions, _ as CleanupReceipt, a as Capability, b as CommandResult, c as Traits, d as Files, f as TransferOptions, g as WaitCondition, h as ReadOptions, i as SandboxState, l as FileContent, m as JobInfo, n as Sandbox, p as Job, r as SandboxInfo, s as Isolation, t as PortAddress, u as FileInfo, v as Command, w as Budgets, x as OutputChunk, y as CommandEnd } from "./sandbox-Bso2xHqF.js";
import { n as SandboxError, t as ErrorCode } from "./sandbox-error-DSCn4Cvx.js";
import { i as Mount, n as SandboxProvider, r as CreateOptions, t as CapabilitiesOf } from "./sandbox-provider-DoM6EhLF.js";

//#region packages/core/src/provider/supports.d.ts
/** Whether a provider or a sandbox has all of these capabilities. It narrows the type to match. */
declare function supports<P extends SandboxProvider, K extends Capability>(provider: P, ...capabilities: [K, ...K[]]): provider is SandboxProvider<CapabilitiesOf<P> | K> & P;
declare function supports<K extends Capability>(sandbox: Sandbox, ...capabilities: [K, ...K[]]): sandbox is Sandbox<K>;
//#endregion
//#region packages/core/src/sandbox/diagnostics.d.ts
/** A text report of every sandbox that this process holds, for a failing test. */
declare function diagnostics(): Promise<string>;
//#endregion
export { Budgets, CallOptions, Capability, CleanupReceipt, Command, CommandEnd, CommandResult, CreateOptions, ErrorCode, FileContent, FileInfo, Files, Isolation, Job, JobInfo, Mount, OutputChunk, PortAddress, ProviderEvent, ProviderOptions, ReadOptions, RunOptions, Sandbox, SandboxError, SandboxInfo, SandboxProvider, SandboxState, StartOptions, Traits, TransferOptions, WaitCondition, diagnostics, supports };