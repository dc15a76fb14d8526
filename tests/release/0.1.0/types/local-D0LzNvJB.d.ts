import { D as ProviderOptions } from "./sandbox-Bso2xHqF.js";
import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";

//#region packages/provider-local/src/local.d.ts
type Common = "egress" | "ports" | "mounts" | "snapshots" | "list" | "endWithProcess";
interface LocalOptions extends ProviderOptions {
  /** Default SANDPORT_HOME, else the user's state folder. */
  home?: string | undefined;
}
interface ImageOptions extends LocalOptions {
  /** For a create that names none. Default "debian:stable-slim". */
  image?: string | undefined;
}
interface EngineOptions extends ImageOptions {
  /** As in DOCKER_HOST. Default: the engine that Docker's own client would use. */
  host?: string | undefined;
}
declare function local(options: LocalOptions & {
  runtime: "namespaces";
}): SandboxProvider<Common>;
declare function local(options: EngineOptions & {
  runtime: "docker";
}): SandboxProvider<Common | "image" | "resources" | "pause">;
/** Docker with runsc, under which a commit silently misses the sandbox's writes. */
declare function local(options: EngineOptions & {
  runtime: "gvisor";
}): SandboxProvider<Exclude<Common, "snapshots"> | "image" | "resources" | "pause">;
declare function local(options: ImageOptions & {
  runtime: "microsandbox";
}): SandboxProvider<Common | "image" | "resources" | "egressDomains">;
/** The platform's default runtime: namespaces on Linux, Docker on macOS and Windows. */
declare function local(options?: LocalOptions): SandboxProvider<Common>;
//#endregion
export { local as n, LocalOptions as t };