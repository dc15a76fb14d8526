// For the command line. Nothing here is published.
import { SandboxError } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { invalidInput } from "@sandport/core/internal";
import * as z from "zod/mini";
import { Api } from "./api/api.ts";
import { deleteResource } from "./api/deletes.ts";
import { createDriver } from "./driver.ts";
import { type GcpOptions, parseOptions, type RuntimeOptions, type Settings } from "./options.ts";
import { ENGINE_DISPLAY_NAME, Engines } from "./resources/engines.ts";
import { sandbox } from "./resources/sandbox-record.ts";
import { needsTemplate } from "./resources/snapshots.ts";
import { checkShape, displayNameOf, hasShape, type Size, shapeFor, type Template } from "./resources/template-shape.ts";
import { findOrMakeTemplate, isLive, isOurs, listTemplates } from "./resources/templates.ts";

export type GcpTarget = GcpOptions & RuntimeOptions;

export interface StepOptions {
  /** Says what would be done, and sends only reads. */
  dryRun?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface ProvisionStep {
  readonly kind: "engine" | "template";
  /** The resource's full name; its display name if it has yet to be made. */
  readonly name: string;
  readonly action: "create" | "keep" | "delete";
  /** Why something that was to go is kept. */
  readonly reason?: string;
}

interface Work {
  readonly api: Api;
  readonly settings: Settings;
  readonly engines: Engines;
  /** Undefined if ours has not been made. */
  readonly engine: string | undefined;
  readonly dryRun: boolean;
  readonly signal: AbortSignal;
}

/** Makes now what the first `create` with these options would make. Safe to repeat. */
export function provisionGcp(target: GcpTarget, options: StepOptions & Size = {}): Promise<ProvisionStep[]> {
  return withWork(target, options, async ({ api, settings, engines, engine: known, dryRun, signal }) => {
    if (settings.template) throw invalidInput("There is nothing to provision for a template of your own.");
    const shape = shapeFor(settings.image, options);
    checkShape(shape);
    const templates = known ? await listTemplates(api, known, (found) => hasShape(found, shape), signal) : [];
    const existing = templates.find(isLive);
    const engine = dryRun ? known : await engines.findOrMake(signal);
    const template = engine && !dryRun ? await findOrMakeTemplate(api, engine, shape, signal) : existing?.name;
    return [
      { kind: "engine", name: engine ?? ENGINE_DISPLAY_NAME, action: known ? "keep" : "create" },
      { kind: "template", name: template ?? displayNameOf(shape), action: existing ? "keep" : "create" },
    ];
  });
}

/** Deletes sandport's templates that no sandbox and no snapshot needs. A provider that misses one makes it again. */
export function removeUnusedGcpTemplates(
  target: GcpTarget,
  options: StepOptions & { olderThanMs?: number | undefined } = {},
): Promise<ProvisionStep[]> {
  return withWork(target, options, async (work) =>
    work.engine ? (await removeUnused(work, work.engine, options.olderThanMs)).steps : [],
  );
}

/** Removes the unused templates, and then the engine if it is sandport's own and empty. Ends no sandbox. */
export function destroyGcp(target: GcpTarget, options: StepOptions = {}): Promise<ProvisionStep[]> {
  return withWork(target, options, async (work) => {
    const { api, settings, engine: name, dryRun, signal } = work;
    if (!name) return [];
    const { steps, isEmpty } = await removeUnused(work, name);
    if (settings.engine || !isEmpty) {
      const reason = settings.engine ? "It was given by name." : "It still holds sandboxes, snapshots or templates.";
      return [...steps, { kind: "engine", name, action: "keep", reason }];
    }
    // The templates take a while to go. `force` would not wait, but would also take a sandbox made meanwhile.
    const tryRemove = (): Promise<true | undefined> => deleteUnlessInUse(api, "delete-engine", name, signal);
    const timeoutMs = api.context.budgets().readyMs;
    if (dryRun || (await api.context.poll(tryRemove, { timeoutMs, maxIntervalMs: 10_000, signal })) !== undefined) {
      return [...steps, { kind: "engine", name, action: "delete" }];
    }
    return [...steps, { kind: "engine", name, action: "keep", reason: "It is not empty yet. Try again later." }];
  });
}

async function removeUnused(
  { api, dryRun, signal }: Work,
  engine: string,
  olderThanMs = 0,
): Promise<{ steps: ProvisionStep[]; isEmpty: boolean }> {
  const list = <T>(collection: string, item: z.ZodMiniType<T>): Promise<T[]> =>
    api.context.read("list", (attempt) => api.list(engine, collection, item, attempt), signal);
  const [templates, sandboxes, snapshots] = await Promise.all([
    listTemplates(api, engine, () => true, signal),
    list("sandboxEnvironments", sandbox),
    list("sandboxEnvironmentSnapshots", z.object({ displayName: z.optional(z.string()) })),
  ]);
  const reasonToKeep = ({ name, createTime }: Template): string | undefined => {
    if (sandboxes.some((found) => found.sandboxEnvironmentTemplate === name)) return "A sandbox uses it.";
    if (snapshots.some(({ displayName }) => needsTemplate(displayName, name))) return "A snapshot needs it.";
    return olderThanMs > 0 && Date.now() - (createTime?.getTime() ?? 0) < olderThanMs ? "It is too new." : undefined;
  };
  const remove = async ({ name }: Template): Promise<string | undefined> =>
    dryRun || (await deleteUnlessInUse(api, "delete-template", name, signal)) ? undefined : "It is in use.";

  const steps: ProvisionStep[] = [];
  for (const found of templates.filter(isOurs)) {
    const reason = reasonToKeep(found) ?? (await remove(found));
    steps.push({ kind: "template", name: found.name, ...(reason ? { action: "keep", reason } : { action: "delete" }) });
  }
  const deleted = steps.filter(({ action }) => action === "delete").length;
  return { steps, isEmpty: sandboxes.length + snapshots.length + templates.length === deleted };
}

async function deleteUnlessInUse(
  api: Api,
  operation: string,
  name: string,
  signal: AbortSignal,
): Promise<true | undefined> {
  try {
    await deleteResource(api, operation, name, signal);
    return true;
  } catch (error) {
    if (SandboxError.is(error, "CONFLICT")) return undefined;
    throw error;
  }
}

async function withWork<T>(target: GcpTarget, options: StepOptions, act: (work: Work) => Promise<T>): Promise<T> {
  const { dryRun = false, signal = new AbortController().signal } = options;
  const { settings, common } = parseOptions(target);
  // The provider is made for its context: the same budgets, retries and events as a create.
  let api!: Api;
  await using _provider = defineProvider((context) => {
    api = new Api(settings, context);
    return createDriver(settings, api);
  }, common);
  const engines = new Engines(api, settings);
  const engine = await api.context.read("find-engine", (attempt) => engines.find(attempt), signal);
  return await act({ api, settings, engines, engine, dryRun, signal });
}
