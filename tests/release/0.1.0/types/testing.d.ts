import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";
import { t as AwsOptions } from "./options-B5GcyDkO.js";
import { t as GcpOptions } from "./options-D2-Ab2RC.js";
import { Duplex } from "node:stream";
//#region packages/emulators/src/bridge/faults.d.ts
type Fault = /** The connection is reset, and the service never sees the request. */"drop-request" /** The service acts, and then the connection is reset. */ | "drop-reply" /** The service acts, and the connection closes halfway through the reply. */ | "cut-reply" /** The service acts, and its reply arrives whole but does not decode. */ | "garble-reply" /** The connection is reset, and the service sees the request after the next one, or after a second. */ | "late-request" /** The service sees the request twice, and the caller gets the second reply. */ | "duplicate-request" /** No reply comes, and the service never sees the request. */ | "hang" /** A status is answered in the cloud's own words, without the service acting. */ | 429 | 500 | 503;
//#endregion
//#region packages/emulators/src/bridge/emulator.d.ts
/** A cloud's API on loopback. Its sandboxes really run commands. */
interface Emulator<Options> extends AsyncDisposable {
  readonly url: string;
  /** For `gcp(emulator.options)` or `aws(emulator.options)`. */
  readonly options: Options;
  readonly requests: readonly {
    operation: string;
    method: string;
    path: string;
  }[];
  /** Applies to the next `times` requests (default 1); `operation` is "create", "get", "list", "delete", "execute"... */
  inject(fault: Fault, options?: {
    operation?: string | undefined;
    times?: number | undefined;
  }): void;
  clearFaults(): void;
  sandboxIds(): string[];
  /** Swaps the machine behind an id, as the cloud may. */
  replace(sandboxId: string): Promise<void>;
  close(): Promise<void>;
}
interface EmulatorOptions<Runtime> {
  runtime?: Runtime | undefined;
  /** Added to every request. */
  latencyMs?: number | undefined;
  /** Where its sandboxes run. Default `local()`. */
  backing?: SandboxProvider | undefined;
}
//#endregion
//#region packages/emulators/src/aws/service.d.ts
declare const AWS_RUNTIMES: readonly ["code-interpreter", "agent-runtime"];
type AwsRuntime = (typeof AWS_RUNTIMES)[number];
//#endregion
//#region packages/emulators/src/aws/start-aws-emulator.d.ts
type AwsEmulator<R extends AwsRuntime = AwsRuntime> = Emulator<AwsOptions & {
  runtime: R;
} & (R extends "agent-runtime" ? {
  runtimeArn: string;
} : unknown)>;
/** AWS Bedrock AgentCore on loopback, for `aws(emulator.options)`. */
declare function startAwsEmulator<const R extends AwsRuntime = "code-interpreter">(options?: EmulatorOptions<R>): Promise<AwsEmulator<R>>;
//#endregion
//#region packages/emulators/src/gcp/start-gcp-emulator.d.ts
/** Google Cloud Agent Platform's sandbox API, on loopback. */
declare function startGcpEmulator<const R extends "shell" | "agent" | "plain-agent" = "shell">(options?: EmulatorOptions<R>): Promise<Emulator<GcpOptions & {
  runtime: R;
} & (R extends "shell" ? unknown : {
  image: string;
})>>;
//#endregion
export { type Emulator, type EmulatorOptions, type Fault, startAwsEmulator, startGcpEmulator };