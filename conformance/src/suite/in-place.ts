import type { ProviderOptions } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { definitionOf, type ProviderDefinition } from "@sandport/core/internal";
import type { AnyProvider } from "./backend.ts";
import type { Trial } from "./trial.ts";

/** A provider on the case's wire whose driver says that it looks in `place`, though its backend is the same. */
export function inPlace(t: Trial, place: string, options?: ProviderOptions): AnyProvider {
  const definition = definitionOf(t.provider(options)) as ProviderDefinition;
  const provider = defineProvider(
    (context) =>
      new Proxy(definition.createDriver(context), {
        get: (driver, key) => (key === "place" ? async () => place : Reflect.get(driver, key)),
      }),
    definition.options,
  );
  t.defer(() => provider.close());
  return provider;
}
