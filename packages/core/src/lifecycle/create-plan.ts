import { stat } from "node:fs/promises";
import { posix, resolve } from "node:path";
import * as z from "zod/mini";
import type { SandboxSpec } from "../drivers/driver.ts";
import { asSandboxError, SandboxError } from "../errors/sandbox-error.ts";
import type { FileContent } from "../files/files.ts";
import { providerWith } from "../provider/alternatives.ts";
import type { Backend } from "../provider/backend.ts";
import type { Capability, Isolation } from "../provider/capability.ts";
import { requireCapability } from "../provider/supports.ts";
import { decodeSnapshotRef } from "../sandbox/ref.ts";
import { invalidInput, limit, parseInput, unsupported } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { CreateBase, Mount } from "./create-options.ts";
import { encodeLabel, nameKeyOf, newToken } from "./label.ts";

/** A create's options, known to be valid and within what the provider can do. */
export interface CreatePlan {
  readonly machine: Omit<SandboxSpec, "label" | "token" | "nameKey">;
  readonly env: Readonly<Record<string, string>>;
  readonly files: Record<string, FileContent>;
  readonly workload: CreateBase["workload"];
  readonly reuse: boolean;
  readonly signal: AbortSignal | undefined;
}

const DEFAULT_TTL_MS = 15 * 60_000;
const weakestFirst = ["namespaces", "container", "gvisor", "microvm"] as const satisfies Isolation[];

const listOf = <T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> =>
  z
    .array(item, "must be an array")
    .check(z.refine((items) => items.length <= 256, limit("must have at most 256 items")));
const domain = z
  .string("must be a string")
  .check(
    z.regex(
      /^(?=.{1,253}$)(\*\.)?[\w-]+(\.[\w-]+)*$/,
      'must be a host name such as "example.com" or "*.example.com", not a URL',
    ),
  );
const mount = z.strictObject({
  hostPath: schemas.path,
  path: schemas.path.check(
    z.refine((path) => path.startsWith("/") && posix.resolve(path) !== "/", 'must be an absolute path below "/"'),
  ),
  readOnly: z.optional(schemas.flag),
});

const createOptions = z.partial(
  z.strictObject({
    ttlMs: schemas.durationMs,
    env: schemas.sandboxEnv,
    files: schemas.fileMap,
    workload: z.partial(z.strictObject({ command: schemas.command, waitFor: schemas.waitCondition })),
    requireIsolation: z.enum(weakestFirst, `must be one of ${weakestFirst.join(", ")}`),
    reuse: schemas.flag,
    signal: schemas.signal,
    image: schemas.path.check(z.regex(/^\S+$/, "must not contain white space")),
    cpus: z.number("must be a number above zero").check(z.positive("must be a number above zero")),
    memoryMb: schemas.count.check(z.positive("must be above zero")),
    egress: z.union(
      [
        z.pipe(z.string(), z.enum(["deny", "allow"], 'must be "deny", "allow" or { domains }')),
        z.strictObject({ domains: listOf(domain) }),
      ],
      'must be "deny", "allow" or { domains }',
    ),
    ports: listOf(schemas.port),
    mounts: listOf(mount),
    snapshot: z.string("must be a string"),
    endWithProcess: schemas.flag,
  }),
);
type ParsedOptions = z.infer<typeof createOptions>;

const capabilityFor = {
  image: "image",
  cpus: "resources",
  memoryMb: "resources",
  egress: "egress",
  ports: "ports",
  mounts: "mounts",
  snapshot: "snapshots",
  endWithProcess: "endWithProcess",
} as const satisfies Partial<Record<keyof ParsedOptions, Capability>>;

/** Sends no request. */
export async function planCreate(backend: Backend, input: unknown = {}): Promise<CreatePlan> {
  const options = parseInput(createOptions, input, "options");
  checkSupport(backend, options);
  const { image, cpus, memoryMb, egress, snapshot, signal, files = {}, reuse = false } = options;
  // The schema's refinements leave exactly one kind of wait condition, which its type cannot say.
  const workload = options.workload as CreatePlan["workload"];
  if (snapshot !== undefined && (reuse || image !== undefined)) {
    const other = reuse ? "reuse" : "image";
    throw invalidInput(`options.snapshot cannot go with options.${other}: a restore is a new copy of its snapshot.`);
  }
  const variables = Object.entries(options.env ?? {}).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  const machine: CreatePlan["machine"] = {
    ttlMs: grantedTtlMs(backend, options.ttlMs),
    image,
    cpus,
    memoryMb,
    egress,
    ports: [...new Set(options.ports)],
    mounts: await resolveMounts(options.mounts ?? []),
    snapshotId: snapshot === undefined ? undefined : decodeSnapshotRef(snapshot, backend.name),
    endWithProcess: options.endWithProcess ?? false,
  };
  const plan: CreatePlan = { machine, env: Object.fromEntries(variables), files, workload, reuse, signal };
  checkDriverAccepts(backend, plan);
  return plan;
}

/** Each call gives a new token. */
export function specFor(backend: Backend, plan: CreatePlan, name: string | undefined): SandboxSpec {
  const { scope } = backend.context;
  const token = newToken();
  const label = encodeLabel(scope, token, name, backend.driver.maxLabelLength);
  return { ...plan.machine, token, label, nameKey: name === undefined ? undefined : nameKeyOf(scope, name) };
}

function checkSupport(backend: Backend, options: ParsedOptions): void {
  for (const [option, capability] of Object.entries(capabilityFor)) {
    if (options[option as keyof ParsedOptions] !== undefined)
      requireCapability(backend, capability, `options.${option}`);
  }
  if (typeof options.egress === "object") requireCapability(backend, "egressDomains", "options.egress.domains");
  const { isolation } = backend.traits;
  const { requireIsolation = isolation } = options;
  if (weakestFirst.indexOf(isolation) < weakestFirst.indexOf(requireIsolation)) {
    throw unsupported(
      `options.requireIsolation asks for ${requireIsolation}, but ${backend.name} isolates with ${isolation}. ` +
        `Use a stronger provider, such as ${providerWith[requireIsolation]}.`,
    );
  }
}

function checkDriverAccepts(backend: Backend, plan: CreatePlan): void {
  const { driver } = backend;
  const { env, workload, reuse } = plan;
  try {
    const needs = { env: Object.keys(env).length > 0, workload: workload !== undefined, reuse };
    driver.guest?.({ id: "not-yet-made" }).check?.(needs);
    driver.check?.(specFor(backend, plan, undefined));
  } catch (error) {
    throw asSandboxError(error);
  }
  if (workload && workload.command === undefined && !driver.entrypoint) {
    throw unsupported(`options.workload needs a command on ${backend.name}, which has no image entrypoint to run.`);
  }
}

function grantedTtlMs({ name, options, driver, traits }: Backend, askedMs: number | undefined): number {
  if (askedMs === undefined) return Math.ceil(Math.min(DEFAULT_TTL_MS, traits.maxTtlMs));
  const ttlMs = Math.ceil(Math.min(askedMs, options.maxTtlMs ?? askedMs));
  if (ttlMs <= driver.traits.maxTtlMs) return ttlMs;
  const message = `options.ttlMs must be at most ${driver.traits.maxTtlMs}, the longest life that ${name} grants.`;
  throw new SandboxError("LIMIT_EXCEEDED", message, { effect: "none" });
}

async function resolveMounts(mounts: readonly Mount[]): Promise<SandboxSpec["mounts"]> {
  const resolved = mounts.map(({ hostPath, path, readOnly = true }) => ({
    hostPath: resolve(hostPath),
    path: posix.resolve(path),
    readOnly,
  }));
  for (const [index, { hostPath, path }] of resolved.entries()) {
    if (resolved.findIndex((other) => other.path === path) < index) {
      throw invalidInput(`options.mounts.${index}.path is already taken by an earlier mount.`);
    }
    await stat(hostPath).catch((error: NodeJS.ErrnoException) => {
      throw invalidInput(`options.mounts.${index}.hostPath must exist on this machine: ${hostPath} (${error.code}).`);
    });
  }
  return resolved;
}
