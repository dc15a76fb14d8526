import { SandboxError } from "@sandport/core";

export type Msw = typeof import("msw");

export async function loadMsw(): Promise<Msw> {
  try {
    return await import("msw");
  } catch (cause) {
    const message = "The emulators need msw, which could not be loaded. Install it: npm install --save-dev msw@2";
    throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
  }
}
