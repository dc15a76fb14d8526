import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import { invalidInput, parseInput, schemas } from "@sandport/core/internal";
import * as z from "zod/mini";
import { cases } from "./cases/index.ts";
import { isAmong } from "./suite/case.ts";
import { registerCases } from "./suite/register.ts";

export interface ConformanceOptions<Options> {
  /** The module that exports the factory, under the factory's own name. Cases import it in other processes. */
  module: URL | string;
  /** Your factory's own options. They must survive JSON. The suite adds `scope`, `budgets` and the like. */
  options?: Options | undefined;
  /** For those other processes, such as `NODE_OPTIONS: "--import tsx"` where the module is TypeScript. */
  env?: Record<string, string> | undefined;
  /** Lines ("D3") and groups ("K") of the contract. Default: all. */
  only?: readonly string[] | undefined;
}

const known = z
  .string()
  .check(
    z.refine(
      (word) => cases.some(({ id }) => isAmong(id, [word])),
      'must be a line of the contract, such as "D3", or a group, such as "K"',
    ),
  );
const settingsSchema = z.strictObject({
  module: z.union([z.string(), z.instanceof(URL)], "must be the URL of the module that exports the factory"),
  options: z.optional(z.record(z.string(), z.unknown(), "must be an object")),
  env: z.optional(z.record(z.string(), z.string())),
  only: z.optional(z.array(known).check(z.minLength(1, "must not be empty"))),
});

/** Registers the whole suite with vitest, for a factory that passes its ProviderOptions on to `defineProvider`. */
export function conformance<Options extends ProviderOptions>(
  factory: (options: Options) => SandboxProvider,
  settings: ConformanceOptions<Options>,
): void {
  const { name } = parseInput(schemas.callback<typeof factory>(), factory, "factory");
  const { module, options, env, only } = parseInput(settingsSchema, settings, "settings");
  const specifier = isAbsolute(`${module}`) ? pathToFileURL(`${module}`).href : `${module}`;
  if (!name) throw invalidInput("factory must be a named function that settings.module exports.");
  if (specifier.startsWith(".")) {
    throw invalidInput(`settings.module must not be relative. Write new URL("${specifier}", import.meta.url).`);
  }
  registerCases(
    name,
    async () => ({
      provider: (common) => factory({ ...options, ...common } as Options),
      child: { module: specifier, export: name, options, env },
    }),
    cases.filter(({ id }) => isAmong(id, only)),
  );
}
