import { invalidInput } from "@sandport/core/internal";
import { isProject, type Settings } from "../options.ts";
import { gcloudProject } from "./gcloud-project.ts";
import { accessToken, DEFAULT_UNIVERSE, type Identity, loadIdentity } from "./identity.ts";

/** Who calls, in which project and in which universe. */
export class Credentials {
  readonly #settings: Settings;
  #identity: Promise<Identity> | undefined;
  #project: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#project = settings.project;
  }

  /** Asked for every request, so that a long job outlives its token. Google's clients cache and renew it. */
  async headers(): Promise<Record<string, string>> {
    const identity = await this.#load();
    // Naming one takes a permission that roles/aiplatform.user lacks, so it is never named unasked.
    const quotaProject = process.env.GOOGLE_CLOUD_QUOTA_PROJECT || identity.quotaProjectId;
    return {
      authorization: `Bearer ${await accessToken(identity)}`,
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

  /** What stands in place of "googleapis.com". Credentials never go to a universe other than their own. */
  async universe(): Promise<string> {
    const own = (await this.#load()).universeDomain;
    const universe = process.env.GOOGLE_CLOUD_UNIVERSE_DOMAIN || own || DEFAULT_UNIVERSE;
    if (own && own !== universe) {
      throw invalidInput(
        `GOOGLE_CLOUD_UNIVERSE_DOMAIN is ${universe}, but the credentials are for ${own}. Change one.`,
      );
    }
    if (/^[a-z0-9-]+(?:\.[a-z0-9-]+)+$/.test(universe)) return universe;
    throw invalidInput(`The universe domain must be a domain such as ${DEFAULT_UNIVERSE}, not "${universe}".`);
  }

  async #findProject(): Promise<string> {
    const identity = await this.#load();
    const project =
      (await identity.chosenProject?.()) ||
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

  #load(): Promise<Identity> {
    this.#identity ??= loadIdentity(this.#settings).catch((error: unknown) => {
      this.#identity = undefined;
      throw error;
    });
    return this.#identity;
  }
}
