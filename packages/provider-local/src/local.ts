import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { parseInput, schemas } from "@sandport/core/internal";
import * as z from "zod/mini";
import { resolveHome } from "./home.ts";
import { namespacesDriver } from "./namespaces/driver.ts";

type Common = "egress" | "ports" | "mounts" | "snapshots" | "list";

export interface LocalOptions extends ProviderOptions {
  /** Default SANDPORT_HOME, else the user's state folder. */
  home?: string | undefined;
}

const ownOptions = z.looseObject(
  { runtime: z.optional(z.literal("namespaces", 'must be "namespaces"')), home: z.optional(schemas.path) },
  "must be an object",
);

export function local(options: LocalOptions & { runtime: "namespaces" }): SandboxProvider<Common>;
/** The platform's default runtime: namespaces on Linux, Docker on macOS and Windows. */
export function local(options?: LocalOptions): SandboxProvider<Common>;
export function local(options: LocalOptions = {}): SandboxProvider<Common> {
  const { runtime: _, home, ...common } = parseInput(ownOptions, options, "options");
  const settings = { home: resolveHome(home) };
  return defineProvider(() => namespacesDriver(settings), common);
}
