import { SandboxError } from "@sandport/core";
import { invalidInput, messageOf } from "@sandport/core/internal";
import * as z from "zod/mini";
import { isProject, type Settings } from "../options.ts";
import { gcloudProject } from "./gcloud-project.ts";

type TokenSource = NonNullable<Settings["auth"]>;

interface Identity {
  readonly source: TokenSource;
  readonly projectId?: string | null | undefined;
  readonly quotaProjectId?: string | null | undefined;
  /** A person's login, whose requests must name a project to count against. */
  readonly isUser?: boolean;
  readonly platformProject?: (() => Promise<string>) | undefined;
}

export const LOG_IN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.";

const token = z.string().check(z.trim(), z.regex(/^[!-~]+$/));
const tokenReply = z.union([token, z.object({ token })]);
const projectHints = z.object({
  projectId: z.catch(z.nullish(z.string()), undefined),
  quotaProjectId: z.catch(z.nullish(z.string()), undefined),
});
const refusedByServer = z.object({ status: z.literal([400, 401, 403, 404]) });

/** Who calls, and in which project. */
export class Credentials {
  readonly #settings: Settings;
  #identity: Promise<Identity> | undefined;
  #project: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#project = settings.project;
  }

  /** Asked for every request, so that a long job outlives its token. Google's clients cache and renew it. */
  async headers(project: string | undefined): Promise<Record<string, string>> {
    const identity = await this.#load();
    const quotaProject =
      process.env.GOOGLE_CLOUD_QUOTA_PROJECT || identity.quotaProjectId || (identity.isUser && project);
    return {
      authorization: `Bearer ${await accessToken(identity.source)}`,
      ...(quotaProject && { "x-goog-user-project": quotaProject }),
    };
  }

  /** For a token that the service refused before it was due. */
  forgetToken(): void {
    this.#identity = undefined;
  }

  async project(): Promise<string> {
    this.#project ??= await this.#findProject();
    return this.#project;
  }

  async #findProject(): Promise<string> {
    const identity = await this.#load();
    const project =
      process.env.GOOGLE_CLOUD_PROJECT ||
      process.env.GCLOUD_PROJECT ||
      identity.projectId ||
      (await identity.platformProject?.()) ||
      (await gcloudProject()) ||
      identity.quotaProjectId;
    if (project && isProject(project)) return project;
    throw invalidInput(
      "No valid Google Cloud project is set. Run `gcloud config set project PROJECT_ID`, " +
        "set GOOGLE_CLOUD_PROJECT, or pass options.project.",
    );
  }

  async #load(): Promise<Identity> {
    const { auth } = this.#settings;
    if (auth) return { source: auth, ...projectHints.safeParse(auth).data };
    this.#identity ??= defaultIdentity().catch((error: unknown) => {
      this.#identity = undefined;
      // A syntax error may quote the credential file.
      const cause = new Error(error instanceof SyntaxError ? "The credential file is not JSON." : messageOf(error));
      throw new SandboxError("ACCESS_DENIED", `No usable Google credentials were found. ${LOG_IN}`, {
        effect: "none",
        cause,
      });
    });
    return this.#identity;
  }
}

async function defaultIdentity(): Promise<Identity> {
  const { Compute, GoogleAuth, gcpMetadata, UserRefreshClient } = await import("google-auth-library");
  // Given no project, the library would start gcloud to look for one.
  const auth = new GoogleAuth({ scopes: "https://www.googleapis.com/auth/cloud-platform", projectId: "-" });
  const source = await auth.getClient();
  const fromMetadata = (): Promise<string> => gcpMetadata.project("project-id").then(String, tokenFailure);
  return {
    source,
    projectId: source.projectId,
    quotaProjectId: source.quotaProjectId,
    isUser: source instanceof UserRefreshClient,
    platformProject: source instanceof Compute ? fromMetadata : undefined,
  };
}

async function accessToken(source: TokenSource): Promise<string> {
  const { data } = tokenReply.safeParse(await (async () => source.getAccessToken())().catch(tokenFailure));
  if (!data)
    throw new SandboxError("ACCESS_DENIED", `The credentials gave no access token. ${LOG_IN}`, { effect: "none" });
  return typeof data === "string" ? data : data.token;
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
