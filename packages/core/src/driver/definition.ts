import type { ProviderOptions } from "../api/provider-options.ts";
import type { Driver } from "./driver.ts";
import type { DriverContext } from "./driver-context.ts";

/** What a provider was made from. The conformance suite makes it again with faults between the core and the driver. */
export interface ProviderDefinition {
  readonly createDriver: (context: DriverContext) => Driver;
  readonly options: ProviderOptions;
}

/** A registered symbol, so that it holds across copies of the package. */
export const definitionKey: unique symbol = Symbol.for("sandport.definition");

export function definitionOf(provider: object): ProviderDefinition | undefined {
  return (provider as { [definitionKey]?: ProviderDefinition })[definitionKey];
}
