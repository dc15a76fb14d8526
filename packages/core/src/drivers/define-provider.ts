import type { Capability } from "../provider/capability.ts";
import type { ProviderOptions } from "../provider/provider-options.ts";
import type { SandboxProvider } from "../provider/sandbox-provider.ts";
import type { Driver } from "./driver.ts";
import type { DriverContext } from "./driver-context.ts";

/** Makes a provider from a driver. `options` are the caller's, less those that only the driver knows. */
export function defineProvider<const C extends Capability = never>(
  _createDriver: (context: DriverContext) => Driver<C>,
  _options?: ProviderOptions,
): SandboxProvider<C> {
  throw new Error("in progress");
}
