import type { SandboxProvider } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { Api } from "./api/api.ts";
import { createDriver } from "./driver.ts";
import { type GcpOptions, parseOptions, type RuntimeOptions } from "./options.ts";

/**
 * "shell" is Google's image. "agent" is your image, with a shell and an agent in it. "plain-agent" uses the agent's
 * protocol alone, for images with no shell. A template of your own fixes the image, size and egress.
 */
export function gcp(
  options: GcpOptions & { template: string; runtime: "shell" | "agent" },
): SandboxProvider<"snapshots" | "list" | "pause">;
/** "plain-agent" cannot pause. */
export function gcp(
  options: GcpOptions & { template: string; runtime: "shell" | "agent" | "plain-agent" },
): SandboxProvider<"snapshots" | "list">;
/** Without `template`, templates are made and reused for you. */
export function gcp(
  options?: GcpOptions & { template?: undefined } & (
      | { runtime?: "shell" | undefined; image?: undefined }
      | { runtime: "agent"; image: string }
    ),
): SandboxProvider<"snapshots" | "list" | "resources" | "egress" | "pause">;
/** "plain-agent" cannot pause. */
export function gcp(
  options?: GcpOptions & { template?: undefined } & (
      | { runtime?: "shell" | undefined; image?: undefined }
      | { runtime: "agent" | "plain-agent"; image: string }
    ),
): SandboxProvider<"snapshots" | "list" | "resources" | "egress">;
export function gcp(options: GcpOptions & RuntimeOptions = {}): SandboxProvider<"snapshots" | "list"> {
  const { settings, common } = parseOptions(options);
  return defineProvider((context) => createDriver(settings, new Api(settings, context)), common);
}
