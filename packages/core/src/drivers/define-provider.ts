import { Backend } from "../provider/backend.ts";
import type { Capability } from "../provider/capability.ts";
import { createProvider } from "../provider/provider.ts";
import type { ProviderOptions } from "../provider/provider-options.ts";
import type { SandboxProvider } from "../provider/sandbox-provider.ts";
import { parseProviderOptions } from "../provider/settings.ts";
import { definitionKey, type ProviderDefinition } from "./definition.ts";
import type { Driver } from "./driver.ts";
import type { DriverContext } from "./driver-context.ts";

/** Makes a provider from a driver. `options` are the caller's, less those that only the driver knows. */
export function defineProvider<const C extends Capability = never>(
  createDriver: (context: DriverContext) => Driver<C>,
  options?: ProviderOptions,
): SandboxProvider<C> {
  const definition: ProviderDefinition = { createDriver, options: parseProviderOptions(options) };
  const provider: object = createProvider(new Backend(createDriver, definition.options));
  return Object.defineProperty(provider, definitionKey, { value: definition }) as SandboxProvider<C>;
}
