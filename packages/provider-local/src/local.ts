import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import { parseInput, schemas, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { resolveHome } from "./home.ts";
import { locateSdk } from "./microsandbox/locate-sdk.ts";
import { dockerProvider, microsandboxProvider, namespacesProvider } from "./providers.ts";

type Common =
  | "egress"
  | "egressDomains"
  | "secrets"
  | "ports"
  | "mounts"
  | "snapshots"
  | "list"
  | "endWithProcess"
  | "extend"
  | "labels";

export interface LocalOptions extends ProviderOptions {
  /** Default SANDPORT_HOME, else the user's state folder. */
  home?: string | undefined;
}

interface ImageOptions extends LocalOptions {
  /** For a create that names none. Default "debian:stable-slim". */
  image?: string | undefined;
}

interface EngineOptions extends ImageOptions {
  /** As in DOCKER_HOST. Default: the engine that Docker's own client would use. */
  host?: string | undefined;
}

const runtimes = ["namespaces", "docker", "gvisor", "microsandbox"] as const;
const defaults: Partial<Record<NodeJS.Platform, (typeof runtimes)[number]>> = {
  linux: "namespaces",
  darwin: "docker",
  win32: "docker",
};

const text = z.optional(z.string("must be a string").check(z.minLength(1, "must not be empty")));
const ownOptions = z.looseObject(
  {
    runtime: z.optional(z.enum(runtimes, `must be one of ${runtimes.join(", ")}`)),
    home: z.optional(schemas.path),
    image: text,
    host: text,
  },
  "must be an object",
);

export function local(options: LocalOptions & { runtime: "namespaces" }): SandboxProvider<Common>;
export function local(
  options: EngineOptions & { runtime: "docker" },
): SandboxProvider<Common | "image" | "resources" | "pause">;
/** Docker with runsc, under which a commit silently misses the sandbox's writes. */
export function local(
  options: EngineOptions & { runtime: "gvisor" },
): SandboxProvider<Exclude<Common, "snapshots"> | "image" | "resources" | "pause">;
export function local(
  options: ImageOptions & { runtime: "microsandbox" },
): SandboxProvider<Common | "image" | "resources">;
/** The platform's default runtime: namespaces on Linux, Docker on macOS and Windows. */
export function local(options?: LocalOptions): SandboxProvider<Common>;
export function local(options: LocalOptions = {}): SandboxProvider {
  const { runtime = defaults[process.platform], image, host, ...rest } = parseInput(ownOptions, options, "options");
  const { home: chosenHome, ...common } = rest;
  const home = resolveHome(chosenHome);
  if (!runtime) {
    throw unsupported(`local() has no default runtime on ${process.platform}. Name one, such as runtime: "docker".`);
  }
  if (runtime === "docker" || runtime === "gvisor") return dockerProvider({ runtime, home, host, image }, common);
  if (host) throw unsupported(`options.host is not an option of local:${runtime}. Use runtime: "docker".`);
  if (runtime === "microsandbox") return microsandboxProvider({ home, image, moduleUrl: locateSdk }, common);
  if (image) throw unsupported('options.image is not an option of local:namespaces. Use runtime: "docker".');
  return namespacesProvider({ home }, common);
}
