import { stat } from "node:fs/promises";
import { posix, resolve } from "node:path";
import * as z from "zod/mini";
import { providerWith } from "../api/alternatives.ts";
import type { Capability, Isolation } from "../api/capability.ts";
import type { CreateBase, Mount } from "../api/create-options.ts";
import type { FileContent } from "../api/files.ts";
import { invalidInput, parseInput, unsupported } from "../api/parse-input.ts";
import type { Sandbox } from "../api/sandbox.ts";
import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import { requireCapability } from "../api/supports.ts";
import type { SandboxSpec } from "../driver/driver.ts";
import { encodeLabel, nameKeyOf, newToken } from "../formats/label.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "./backend.ts";
import { type CopySource, copySource } from "./copy-source.ts";
import type { OnCreate } from "./on-create.ts";
import { planSecrets, secretsOption } from "./secrets.ts";
import { snapshotIdOf } from "./snapshot.ts";

/** A create's options, known to be valid and within what the provider can do. */
export interface CreatePlan {
  readonly machine: Omit<SandboxSpec, "label" | "token" | "nameKey">;
  readonly env: Readonly<Record<string, string>>;
  readonly from: CopySource | undefined;
  readonly files: Record<string, FileContent>;
  readonly onCreate: OnCreate | undefined;
  /** By this, `reuse` tells one set-up from another. */
  readonly onCreateSource: string | undefined;
  readonly workload: CreateBase["workload"];
  readonly reuse: boolean;
  readonly signal: AbortSignal | undefined;
}

const DEFAULT_TTL_MS = 15 * 60_000;
export const weakestFirst = ["namespaces", "container", "gvisor", "microvm"] as const satisfies Isolation[];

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
    from: copySource,
    files: schemas.fileMap,
    onCreate: schemas.callback<(sandbox: Sandbox<Capability>) => unknown>(),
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
        z.strictObject({ domains: schemas.domains }),
      ],
      'must be "deny", "allow" or { domains }',
    ),
    ports: schemas.listOf(schemas.port),
    mounts: schemas.listOf(mount),
    snapshot: z.string("must be a string"),
    endWithProcess: schemas.flag,
    idleTimeoutMs: schemas.durationMs,
    labels: schemas.labels,
    secrets: secretsOption,
  }),
);
type ParsedOptions = z.infer<typeof createOptions>;

const capabilityFor = {
  // First, since its advice also settles the egress that goes with it.
  secrets: "secrets",
  image: "image",
  cpus: "resources",
  memoryMb: "resources",
  egress: "egress",
  ports: "ports",
  mounts: "mounts",
  snapshot: "snapshots",
  endWithProcess: "endWithProcess",
  idleTimeoutMs: "extend",
  labels: "labels",
} as const satisfies Partial<Record<keyof ParsedOptions, Capability>>;

type Abilities = Pick<Backend, "name" | "capabilities" | "traits"> & Partial<Pick<Backend, "whyLacking">>;

/** The checks that need no driver. */
export function checkOptions(backend: Abilities, input: unknown = {}): ParsedOptions {
  const options = parseInput(createOptions, input, "options");
  checkSupport(backend, options);
  return options;
}

/** Sends no request. `open` gives the handle that `onCreate` gets. */
export async function planCreate(
  backend: Backend,
  input: unknown,
  open: (address: SandboxAddress) => Promise<Sandbox<Capability>>,
): Promise<CreatePlan> {
  const options = checkOptions(backend, input);
  const { image, cpus, memoryMb, egress, snapshot, signal, from, onCreate: setUp, files = {}, reuse = false } = options;
  // The schema's refinements leave exactly one kind of wait condition, which its type cannot say.
  const workload = options.workload as CreatePlan["workload"];
  if (snapshot !== undefined && (reuse || image !== undefined)) {
    const other = reuse ? "reuse" : "image";
    throw invalidInput(`options.snapshot cannot go with options.${other}: a restore is a new copy of its snapshot.`);
  }
  if (from && reuse) throw invalidInput("options.from cannot go with options.reuse: a copy is a new sandbox.");
  const onCreate =
    setUp &&
    (async (address: SandboxAddress) => {
      const sandbox = await open(address);
      try {
        await setUp(sandbox);
      } finally {
        await sandbox[Symbol.asyncDispose]();
      }
    });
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
    snapshotId: snapshot === undefined ? undefined : await snapshotIdOf(backend, snapshot, signal),
    endWithProcess: options.endWithProcess ?? false,
    maxTtlMs: backend.capabilities.extend ? Math.ceil(backend.traits.maxTtlMs) : undefined,
    idleTimeoutMs: options.idleTimeoutMs && Math.ceil(options.idleTimeoutMs),
    labels: options.labels,
    secrets: planSecrets(options),
  };
  const plan: CreatePlan = {
    machine,
    env: Object.fromEntries(variables),
    from,
    files,
    onCreate,
    onCreateSource: setUp?.toString(),
    workload,
    reuse,
    signal,
  };
  checkDriverAccepts(backend, plan);
  return plan;
}

/** Whether the set-up has a step that no budget bounds. */
export function isOpenEnded({ from, onCreate }: CreatePlan): boolean {
  return from !== undefined || onCreate !== undefined;
}

/** Each call gives a new token. */
export function specFor(backend: Backend, plan: CreatePlan, name: string | undefined): SandboxSpec {
  const { scope } = backend.context;
  const token = newToken();
  const label = encodeLabel(scope, token, name, backend.driver.maxLabelLength);
  return { ...plan.machine, token, label, nameKey: name === undefined ? undefined : nameKeyOf(scope, name) };
}

function checkSupport(backend: Abilities, options: ParsedOptions): void {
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
  const { env, workload, reuse, from, onCreate } = plan;
  try {
    const needs = {
      env: Object.keys(env).length > 0,
      workload: workload !== undefined,
      reuse,
      from: from !== undefined,
      onCreate: onCreate !== undefined,
    };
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
  throw tooLongToLive(name, driver.traits.maxTtlMs);
}

export function tooLongToLive(providerName: string, maxTtlMs: number): SandboxError {
  const message = `options.ttlMs must be at most ${maxTtlMs}, the longest life that ${providerName} grants.`;
  return new SandboxError("LIMIT_EXCEEDED", message, { effect: "none" });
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
