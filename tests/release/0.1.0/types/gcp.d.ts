import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";
import { t as GcpOptions } from "./options-D2-Ab2RC.js";

//#region packages/provider-gcp/src/gcp.d.ts
/**
 * "shell" is Google's image. "agent" is your image, with a shell and an agent in it. "plain-agent" uses the agent's
 * protocol alone, for images with no shell. A template of your own fixes the image, size and egress.
 */
declare function gcp(options: GcpOptions & {
  template: string;
  runtime: "shell" | "agent" | "plain-agent";
}): SandboxProvider<"snapshots" | "list">;
/** Without `template`, templates are made and reused for you. */
declare function gcp(options?: GcpOptions & {
  template?: undefined;
} & ({
  runtime?: "shell" | undefined;
  image?: undefined;
} | {
  runtime: "agent" | "plain-agent";
  image: string;
})): SandboxProvider<"snapshots" | "list" | "resources" | "egress">;
//#endregion
export { type GcpOptions, gcp };