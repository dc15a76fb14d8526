import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { SandboxError } from "@sandport/core";

const INSTALL = "local:microsandbox needs the microsandbox package: run `npm install microsandbox@0.6`.";

/** As a URL, so that a bundler leaves the optional package alone and a watchdog can load it too. */
export function locateSdk(): string {
  try {
    return pathToFileURL(createRequire(import.meta.url).resolve("microsandbox")).href;
  } catch (cause) {
    throw new SandboxError("PROVIDER_UNAVAILABLE", INSTALL, { effect: "none", cause });
  }
}
