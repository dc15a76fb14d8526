import type { Capability } from "../api/capability.ts";
import type { ProviderOptions } from "../api/provider-options.ts";
import type { SandboxProvider } from "../api/sandbox-provider.ts";
import { parseProviderOptions } from "../api/settings.ts";
import { definitionKey, type ProviderDefinition } from "../driver/definition.ts";
import type { Driver } from "../driver/driver.ts";
import type { DriverContext } from "../driver/driver-context.ts";
import { Backend } from "../lifecycle/backend.ts";
import { adaptDriver } from "../lifecycle/quirks/adapt-driver.ts";
import { createProvider } from "./provider.ts";
import { traceProvider } from "./traced-calls.ts";

/** Makes a provider from a driver. `options` are the caller's, less those that only the driver knows. */
export function defineProvider<const C extends Capability = never>(
  createDriver: (context: DriverContext) => Driver<C>,
  options?: ProviderOptions,
): SandboxProvider<C> {
  const definition: ProviderDefinition = { createDriver, options: parseProviderOptions(options) };
  const provider = createProvider(new Backend(createDriver, definition.options, adaptDriver));
  if (definition.options.tracer) traceProvider(definition.options.tracer, provider);
  return Object.defineProperty(provider as object, definitionKey, { value: definition }) as SandboxProvider<C>;
}
