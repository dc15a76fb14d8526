import { defineProvider } from "@sandport/core/driver";
import type { AnyProvider } from "./backend.ts";
import type { Trial } from "./trial.ts";

/** The same backend under another name, as a provider that this release has never heard of would be. */
export function stranger(t: Trial, name: string): AnyProvider {
  const renamed = new Proxy(t.driver, {
    get(driver, key) {
      if (key === "close") return undefined;
      const member: unknown = key === "name" ? name : Reflect.get(driver, key);
      return typeof member === "function" ? member.bind(driver) : member;
    },
  });
  const provider = defineProvider(() => renamed);
  t.defer(() => provider.close());
  return provider;
}
