import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import { locateSdk } from "../../src/microsandbox/locate-sdk.ts";
import { loadSdk } from "../../src/microsandbox/sdk.ts";
import { microsandboxProvider } from "../../src/providers.ts";

/** `local({ runtime: "microsandbox" })`, with the module at `moduleUrl` in place of the package. */
export function microsandboxOver(
  options: ProviderOptions & { moduleUrl: string; home: string; image: string },
): SandboxProvider {
  const { moduleUrl, home, image, ...common } = options;
  return microsandboxProvider({ home, image, moduleUrl: () => moduleUrl }, common);
}

/** What this machine lacks to load the package's builders, if anything. */
export function missingPackage(): Promise<string | undefined> {
  return loadSdk(locateSdk()).then(
    () => undefined,
    () => "microsandbox's platform package, which npm leaves out below Node 22",
  );
}
