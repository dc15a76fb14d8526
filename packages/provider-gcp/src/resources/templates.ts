import { SandboxError } from "@sandport/core";
import type { Api } from "../api/api.ts";
import { lastPart, oldestFirst } from "../api/names.ts";
import { neverListed, type Operation, operationFailure, refreshOperation, startOperation } from "../api/operations.ts";
import { hasShape, type Template, type TemplateShape, template, templateBody } from "./template-shape.ts";

/** The service takes up to 31 minutes to give up on one. */
const PROVISION_MS = 35 * 60_000;
const PROGRESS_EVERY_MS = 10_000;

export const isLive = ({ state }: Template): boolean => state === "ACTIVE" || state === "PROVISIONING";

/** Oldest first. */
export async function listTemplates(api: Api, engine: string, signal: AbortSignal): Promise<Template[]> {
  const list = (attempt: AbortSignal) => api.list(engine, "sandboxEnvironmentTemplates", template, attempt);
  return oldestFirst(await api.context.read("list-templates", list, signal));
}

export function deleteTemplate(api: Api, name: string, signal: AbortSignal): Promise<boolean> {
  return api.context.read("delete-template", (attempt) => api.delete(name, attempt), signal);
}

/** Gives the name of an active template of this shape. Of several, every process picks the oldest. */
export async function findOrMakeTemplate(
  api: Api,
  engine: string,
  shape: TemplateShape,
  signal: AbortSignal,
): Promise<string> {
  const { context } = api;
  const list = async (): Promise<Template[]> =>
    (await listTemplates(api, engine, signal)).filter((found) => hasShape(found, shape));
  const discard = (templates: Template[]): Promise<unknown> =>
    Promise.allSettled(templates.map(({ name }) => deleteTemplate(api, name, signal)));

  const before = await list();
  const existing = before.find(isLive);
  if (existing?.state === "ACTIVE") return existing.name;

  // A failed template that is left can stall later ones.
  await discard(before.filter(({ state }) => state === "FAILED"));
  const isPast = new Set(before.filter((found) => !isLive(found)).map(({ name }) => name));
  const report = progressReporter(api, shape);
  let operation = existing ? undefined : await requestTemplate(api, engine, shape, signal);
  const requestedAt = performance.now();

  // The operation can finish minutes after the template is usable, so it is watched only for a failure.
  const check = async (): Promise<string | undefined> => {
    const templates = (await list()).filter(({ name }) => !isPast.has(name));
    const [oldest, ...spare] = templates.filter(isLive);
    if (oldest?.state === "ACTIVE") return discard(spare).then(() => oldest.name);
    report();
    if (oldest) return undefined;
    if (templates.length > 0) {
      await discard(templates);
      throw failedToProvision(engine, shape);
    }
    if (operation && !SandboxError.is(operation)) {
      operation = await refreshOperation(api, operation, signal);
      const failure = operationFailure(operation, "make a template");
      if (failure) throw failure;
      if (!operation.done) return undefined;
    }
    if (performance.now() - requestedAt < context.budgets().retryMs) return undefined;
    throw SandboxError.is(operation) ? neverListed("a template", operation) : failedToProvision(engine, shape);
  };
  const name = await context.poll(check, { timeoutMs: PROVISION_MS, maxIntervalMs: 3000, signal });
  if (name) {
    context.emit({ type: "progress", operation: "create-template", message: `Template ${lastPart(name)} is ready.` });
    return name;
  }
  const message = "The template is still not active after 35 minutes. A later create goes on waiting for the same one.";
  throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", retryable: true });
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

function failedToProvision(engine: string, { image }: TemplateShape): SandboxError {
  const remedy = image
    ? `Check that ${image} exists and serves HTTP on port 8080, and let the service pull it: ` +
      "`gcloud artifacts repositories add-iam-policy-binding REPOSITORY --location=LOCATION " +
      "--role=roles/artifactregistry.reader " +
      "--member=serviceAccount:service-PROJECT_NUMBER@gcp-sa-vertex-sandbox.iam.gserviceaccount.com`."
    : 'Some regions cannot run shell sandboxes: try location "us-central1".';
  const message = `A template in ${engine} failed to provision, and the service gives no reason. ${remedy}`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
}
