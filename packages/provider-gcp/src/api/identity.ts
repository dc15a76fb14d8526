import { SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Settings } from "../options.ts";

export const LOG_IN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.";
export const DEFAULT_UNIVERSE = "googleapis.com";

type TokenSource = NonNullable<Settings["auth"]>;

/** A source of tokens, and what it says of where to use them. */
export interface Identity {
  readonly source: TokenSource;
  /** The project that the caller chose along with the credentials. It comes before the environment's. */
  readonly chosenProject?: (() => Promise<string | undefined>) | undefined;
  readonly projectId?: string | undefined;
  readonly platformProject?: (() => Promise<string>) | undefined;
  readonly quotaProjectId?: string | undefined;
  readonly universeDomain?: string | undefined;
}

/** google-auth-library's `GoogleAuth`, which holds a client and shows none of its fields. */
interface ClientHolder {
  getClient(): Promise<TokenSource>;
  getProjectId(): Promise<string>;
}

const hint = z.catch(z.optional(z.string()), undefined);
const hints = z.catch(z.object({ projectId: hint, quotaProjectId: hint, universeDomain: hint }), {});
const token = z.string().check(z.trim(), z.regex(/^[!-~]+$/));
const tokenReply = z.union([token, z.object({ token })]);
const refusedByServer = z.object({ status: z.literal([400, 401, 403, 404]) });

const hasMethods = <T>(value: object, ...names: (keyof T & string)[]): value is T & object =>
  names.every((name) => typeof Reflect.get(value, name) === "function");

export async function loadIdentity({ auth, fetch }: Settings): Promise<Identity> {
  try {
    return await (auth ? givenIdentity(auth) : defaultIdentity(fetch));
  } catch (error) {
    // A syntax error may quote the credential file.
    const cause = new Error(error instanceof SyntaxError ? "The credential file is not JSON." : messageOf(error));
    const message = `No usable Google credentials were found. ${LOG_IN}`;
    throw new SandboxError("ACCESS_DENIED", message, { effect: "none", cause });
  }
}

async function givenIdentity(auth: TokenSource): Promise<Identity> {
  if (!hasMethods<ClientHolder>(auth, "getClient", "getProjectId")) return { source: auth, ...hints.parse(auth) };
  const chosenProject = (): Promise<string | undefined> => auth.getProjectId().catch(() => undefined);
  return { source: auth, chosenProject, ...hints.parse(await auth.getClient()) };
}

async function defaultIdentity(fetch: Settings["fetch"]): Promise<Identity> {
  const { Compute, GoogleAuth, gcpMetadata } = await import("google-auth-library");
  const source = await new GoogleAuth({
    scopes: "https://www.googleapis.com/auth/cloud-platform",
    // Given no project, the library would start gcloud to look for one.
    projectId: "-",
    clientOptions: fetch ? { transporterOptions: { fetchImplementation: fetch } } : {},
  }).getClient();
  if (!(source instanceof Compute)) return { source, ...hints.parse(source) };
  // This client claims the default universe without having asked.
  const platformProject = (): Promise<string> => gcpMetadata.project("project-id").then(String, tokenFailure);
  return { source, quotaProjectId: source.quotaProjectId, platformProject };
}

export async function accessToken(identity: Identity): Promise<string> {
  const { data } = tokenReply.safeParse(await askForToken(identity).catch(tokenFailure));
  if (!data)
    throw new SandboxError("ACCESS_DENIED", `The credentials gave no access token. ${LOG_IN}`, { effect: "none" });
  return typeof data === "string" ? data : data.token;
}

/** In another universe a key signs its own token. `getAccessToken` would take it to googleapis.com all the same. */
async function askForToken({ source, universeDomain = DEFAULT_UNIVERSE }: Identity): Promise<unknown> {
  type Signer = { getRequestHeaders(): Promise<Headers | Record<string, string>> };
  if (universeDomain === DEFAULT_UNIVERSE || !hasMethods<Signer>(source, "getRequestHeaders")) {
    return source.getAccessToken();
  }
  return new Headers(await source.getRequestHeaders()).get("authorization")?.replace(/^Bearer /, "");
}

/** The library's error holds its request, refresh token included, so only the message is kept. */
function tokenFailure(error: unknown): never {
  const cause = new Error(messageOf(error));
  const refused = refusedByServer.safeParse(error).success || /invalid_grant|default credentials/.test(cause.message);
  throw refused
    ? new SandboxError("ACCESS_DENIED", `Google refused to issue an access token. ${LOG_IN}`, { effect: "none", cause })
    : new SandboxError("PROVIDER_UNAVAILABLE", `No access token could be fetched: ${cause.message}`, {
        effect: "none",
        retryable: true,
        cause,
      });
}
