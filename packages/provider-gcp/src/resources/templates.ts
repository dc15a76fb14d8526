import { SandboxError } from "@sandport/core";
import type { Api } from "../api/api.ts";
import { deleteResource } from "../api/deletes.ts";
import { lastPart, oldestFirst } from "../api/names.ts";
import { neverListed, type Operation, operationFailure, refreshOperation, startOperation } from "../api/operations.ts";
import {
  hasShape,
  TEMPLATE_PREFIX,
  type Template,
  type TemplateShape,
  template,
  templateBody,
} from "./template-shape.ts";

/** The service gives up on a template within 31 minutes, so one that is still provisioning after this is stuck. */
const STUCK_MS = 32 * 60_000;
const PROGRESS_EVERY_MS = 10_000;

const isStuck = ({ state, createTime }: Template): boolean =>
  state === "PROVISIONING" && createTime !== undefined && Date.now() - createTime.getTime() > STUCK_MS;
const isBroken = (found: Template): boolean => found.state === "FAILED" || isStuck(found);
const isActive = ({ state }: Template): boolean => state === "ACTIVE";
const isGone = ({ state }: Template): boolean => state === "DELETED" || state === "DEPROVISIONING";

export const isLive = (found: Template): boolean =>
  isActive(found) || (found.state === "PROVISIONING" && !isStuck(found));
export const isOurs = ({ displayName }: Template): boolean => displayName?.startsWith(TEMPLATE_PREFIX) ?? false;

/** Oldest first. The list goes on showing a template that was deleted, so each that is wanted is read by itself. */
export async function listTemplates(
  api: Api,
  engine: string,
  isWanted: (listed: Template) => boolean,
  signal: AbortSignal,
): Promise<Template[]> {
  const { context } = api;
  const list = (attempt: AbortSignal) => api.list(engine, "sandboxEnvironmentTemplates", template, attempt);
  const listed = (await context.read("list-templates", list, signal)).filter((one) => !isGone(one) && isWanted(one));
  const current = await Promise.all(
    listed.map(({ name }) => context.read("get-template", (attempt) => api.get(name, template, attempt), signal)),
  );
  return oldestFirst(current.filter((found): found is Template => found !== undefined && !isGone(found)));
}

/** Gives the name of an active template of this shape. Of several, every process picks the oldest. */
export async function findOrMakeTemplate(
  api: Api,
  engine: string,
  shape: TemplateShape,
  signal: AbortSignal,
): Promise<string> {
  const matches = (found: Template): boolean => hasShape(found, shape);
  const before = await listTemplates(api, engine, (one) => matches(one) || (isOurs(one) && isBroken(one)), signal);
  const active = before.filter(matches).find(isActive);
  if (active) return active.name;

  // One that failed or is stuck can stall later ones, whatever its shape.
  const broken = before.filter(isBroken);
  await discard(api, broken, signal);
  const isNew = (found: Template): boolean => matches(found) && !broken.some(({ name }) => name === found.name);
  const report = progressReporter(api, shape);
  const request = before.filter(matches).some(isLive) ? undefined : await requestTemplate(api, engine, shape, signal);
  const name = await awaitTemplate(api, { engine, shape, isNew, request, report }, signal);
  api.context.emit({ type: "progress", operation: "create-template", message: `Template ${lastPart(name)} is ready.` });
  return name;
}

interface Wait {
  readonly engine: string;
  readonly shape: TemplateShape;
  /** Whether a template may be the one that is waited for. */
  isNew(found: Template): boolean;
  /** What asking for it gave. Undefined if another process asked. */
  readonly request: Operation | SandboxError | undefined;
  report(): void;
}

/** The operation can finish minutes after the template is usable, so it is watched only for a failure. */
async function awaitTemplate(api: Api, wait: Wait, signal: AbortSignal): Promise<string> {
  const { context } = api;
  const { engine, shape, isNew, request, report } = wait;
  const requestedAt = performance.now();
  let operation = SandboxError.is(request) ? undefined : request;
  let templates: Template[] = [];

  const check = async (): Promise<string | undefined> => {
    // Before the list: the operation also fails when the winner of a race deletes this template as a spare.
    operation &&= await refreshOperation(api, operation, signal);
    const failure = operation && operationFailure(operation, "make a template");
    templates = await listTemplates(api, engine, isNew, signal);
    const winner = templates.find(isActive);
    if (winner) return discard(api, templates.slice(templates.indexOf(winner) + 1), signal).then(() => winner.name);
    report();
    // A template may go on reading as provisioning after its operation has failed.
    if (templates.filter(isLive).length > (failure ? 1 : 0)) return undefined;
    if (templates.length > 0) {
      await discard(api, templates, signal);
      throw failure && failure.code !== "PROVIDER_UNAVAILABLE" ? failure : failedToProvision(engine, shape, failure);
    }
    if (failure) throw failure;
    if ((operation && !operation.done) || performance.now() - requestedAt < context.budgets().retryMs) return undefined;
    throw SandboxError.is(request) ? neverListed("a template", request) : failedToProvision(engine, shape);
  };
  const name = await context.poll(check, { timeoutMs: STUCK_MS, maxIntervalMs: 3000, signal });
  if (name) return name;
  await discard(api, templates, signal);
  throw failedToProvision(engine, shape);
}

/** One that stays is tried again by the next create that needs a template, and by `gc`. */
async function discard(api: Api, templates: readonly Template[], signal: AbortSignal): Promise<void> {
  await Promise.allSettled(templates.map(({ name }) => deleteResource(api, "delete-template", name, signal)));
}

/** Gives the error of a request that may have arrived: it is not sent again, since the list will tell. */
async function requestTemplate(
  api: Api,
  engine: string,
  shape: TemplateShape,
  signal: AbortSignal,
): Promise<Operation | SandboxError> {
  const path = `${engine}/sandboxEnvironmentTemplates`;
  try {
    return await api.context.write(
      "create-template",
      (attempt) => startOperation(api, path, templateBody(shape), attempt),
      signal,
    );
  } catch (error) {
    if (SandboxError.is(error) && error.effect !== "none" && !signal.aborted) return error;
    throw error;
  }
}

function progressReporter({ context }: Api, { image = "Google's shell image" }: TemplateShape): () => void {
  const startedAt = performance.now();
  let reportedAt = startedAt;
  const operation = "create-template";
  context.emit({
    type: "progress",
    operation,
    message: `Preparing a template for ${image}. This takes minutes, once.`,
  });
  return () => {
    if (performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = performance.now();
    const durationMs = Math.round(reportedAt - startedAt);
    const message = `Still preparing the template (${Math.round(durationMs / 1000)} s).`;
    context.emit({ type: "progress", operation, message, durationMs });
  };
}

function failedToProvision(engine: string, { image }: TemplateShape, failure?: SandboxError): SandboxError {
  const remedy = image
    ? `Check that ${image} exists, is built for linux/amd64 and serves HTTP on port 8080, and let the service pull it: ` +
      "`gcloud artifacts repositories add-iam-policy-binding REPOSITORY --location=LOCATION " +
      "--role=roles/artifactregistry.reader " +
      "--member=serviceAccount:service-PROJECT_NUMBER@gcp-sa-vertex-sandbox.iam.gserviceaccount.com`."
    : 'Some regions cannot run shell sandboxes: try location "us-central1".';
  const reason = failure?.message ?? "The service gives no reason.";
  const message = `A template in ${engine} failed to provision. ${reason.replace(/\.?$/, ".")} ${remedy}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause: failure?.cause });
}
