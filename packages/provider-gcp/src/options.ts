import type { ProviderOptions } from "@sandport/core";
import { invalidInput, parseInput, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";

export interface GcpOptions extends ProviderOptions {
  /** Default: that of the credentials. */
  project?: string | undefined;
  /** Default "us-central1". */
  location?: string | undefined;
  /** An id or a full resource name. Default: one named "sandport", found or made. */
  engine?: string | undefined;
  /** Default: Application Default Credentials. A `GoogleAuth` or a client of google-auth-library fits. */
  auth?: { getAccessToken(): Promise<string | null | undefined | { token?: string | null | undefined }> } | undefined;
  /** Replaces `https://{location}-aiplatform.googleapis.com`. */
  endpoint?: string | undefined;
  /** This provider's share of the project's quota on calls into sandboxes. Default 16, which is under 1,000 a minute. */
  callsPerSecond?: number | undefined;
  /** For runtimes with no sockets, such as Cloudflare Workers. It must not retry. */
  fetch?: typeof globalThis.fetch | undefined;
}

const RUNTIMES = ["shell", "agent", "plain-agent"] as const;
export type Runtime = (typeof RUNTIMES)[number];

export interface RuntimeOptions {
  runtime?: Runtime | undefined;
  image?: string | undefined;
  template?: string | undefined;
}

/** The options once checked. `engine` and `template` are ids: what a full name said is in the other fields. */
export interface Settings
  extends Pick<GcpOptions, "project" | "engine" | "auth" | "endpoint" | "fetch">,
    RuntimeOptions {
  callsPerSecond: number;
  location: string;
  runtime: Runtime;
}

const PROJECT = "(?:[a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*";
const LOCATION = "[a-z]+(?:-[a-z0-9]+)+";
const ID = "[A-Za-z0-9-]{1,63}";
const ENGINE = `projects/${PROJECT}/locations/${LOCATION}/reasoningEngines/${ID}`;

const matching = (pattern: string, error: string): z.ZodMiniOptional<z.ZodMiniString<string>> =>
  z.optional(z.string(error).check(z.regex(new RegExp(`^(?:${pattern})$`), error)));

export const isProject = (text: string): boolean => new RegExp(`^${PROJECT}$`).test(text);

const gcpOptions = z.strictObject({
  runtime: z.optional(z.enum(RUNTIMES, 'must be "shell", "agent" or "plain-agent"')),
  project: matching(PROJECT, "must be a project's id or number"),
  location: matching(LOCATION, 'must be a region, such as "us-central1"'),
  engine: matching(`${ID}|${ENGINE}`, "must be an id, or projects/*/locations/*/reasoningEngines/*"),
  template: matching(
    `${ID}|${ENGINE}/sandboxEnvironmentTemplates/${ID}`,
    "must be an id, or projects/*/locations/*/reasoningEngines/*/sandboxEnvironmentTemplates/*",
  ),
  image: matching("[!-~]{1,512}", "must be the address of a container image"),
  endpoint: z.optional(
    z
      .string("must be a URL")
      .check(
        z.refine(
          (url) => /^https?:\/\/[^?#@]+$/.test(url) && URL.canParse(url),
          "must be an http or https URL with no query and no credentials",
        ),
      ),
  ),
  auth: z.optional(
    z.custom<NonNullable<GcpOptions["auth"]>>(
      (auth) => typeof Object(auth).getAccessToken === "function",
      "must have a getAccessToken method",
    ),
  ),
  callsPerSecond: z.optional(z.int("must be a whole number").check(z.positive("must be above zero"))),
  fetch: z.optional(z.custom<typeof globalThis.fetch>((value) => typeof value === "function", "must be a function")),
  // The core checks these.
  scope: z.optional(z.custom<ProviderOptions["scope"]>()),
  maxTtlMs: z.optional(z.custom<ProviderOptions["maxTtlMs"]>()),
  onEvent: z.optional(z.custom<ProviderOptions["onEvent"]>()),
  tracer: z.optional(z.custom<ProviderOptions["tracer"]>()),
  budgets: z.optional(z.custom<ProviderOptions["budgets"]>()),
});

export function parseOptions(options: unknown): { settings: Settings; common: ProviderOptions } {
  const parsed = parseInput(gcpOptions, options, "options");
  const { scope, maxTtlMs, onEvent, tracer, budgets, runtime = "shell", ...given } = parsed;
  const { image, template, auth, endpoint, fetch, callsPerSecond = 16 } = given;
  if (image && template) throw invalidInput("options.image cannot go with options.template, which fixes the image.");
  if (image && runtime === "shell") {
    throw unsupported('options.image needs runtime "agent" or "plain-agent": "shell" always runs Google\'s image.');
  }
  if (!image && !template && runtime !== "shell") {
    throw invalidInput(`options.image or options.template is needed with runtime "${runtime}".`);
  }
  const [fromEngine, fromTemplate] = [partsOf(given.engine), partsOf(template)];
  const settings: Settings = {
    runtime,
    image,
    auth,
    endpoint: endpoint?.replace(/\/+$/, ""),
    fetch,
    callsPerSecond,
    // A project has an id and a number, so two spellings of it may both be right.
    project: fromTemplate.project ?? fromEngine.project ?? given.project,
    location: agreed("location", given.location, fromEngine.location, fromTemplate.location) ?? "us-central1",
    engine: agreed("engine", given.engine?.split("/").at(-1), fromTemplate.engine),
    template: template?.split("/").at(-1),
  };
  return { settings, common: { scope, maxTtlMs, onEvent, tracer, budgets } };
}

function partsOf(name = ""): Record<"project" | "location" | "engine", string | undefined> {
  const [, project, , location, , engine] = name.split("/");
  return { project, location, engine };
}

function agreed(field: string, ...values: (string | undefined)[]): string | undefined {
  const [first, second] = new Set(values.filter((value) => value !== undefined));
  if (second) throw invalidInput(`options.${field} is given as both "${first}" and "${second}". Give only one.`);
  return first;
}
