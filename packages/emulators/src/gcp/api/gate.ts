import type { GcpSwitches } from "../switches.ts";
import { ApiError, notFound, preconditionFailed } from "./api-error.ts";
import type { Call, Endpoint } from "./call.ts";

export const PROJECT_ID = "sandport-emulator";
export const PROJECT_NUMBER = "123456789012";

export const withProjectNumber = (name: string): string =>
  name.replace(`projects/${PROJECT_ID}/`, `projects/${PROJECT_NUMBER}/`);

/** What every request passes before its handler: credentials, permission, quota and the form of its name. */
export class Gate {
  readonly #switches: GcpSwitches;
  readonly #admitted = new Map<string, number[]>();

  constructor(switches: GcpSwitches) {
    this.#switches = switches;
  }

  async admit(request: Request, endpoint: Endpoint): Promise<Call> {
    const url = new URL(request.url);
    const name = withProjectNumber(url.pathname.slice("/v1/".length).replace(/\/?:\w+$/, ""));
    this.#authorize(request.headers, endpoint, name);
    const [, , , location, ...rest] = name.split("/");
    if (location === "global") throw notFound(name);
    if (rest.some((part, index) => index % 2 === 1 && !/^\d+$/.test(part))) {
      throw new ApiError("INVALID_ARGUMENT", `Invalid resource name: ${name}.`);
    }
    this.#count(endpoint);
    if (this.#switches.preconditionFails.includes(endpoint.operation)) throw preconditionFailed();
    return { name, parent: name.slice(0, name.lastIndexOf("/")), query: url.searchParams, body: await request.text() };
  }

  #authorize(headers: Headers, { operation }: Endpoint, name: string): void {
    const { accessToken, apiEnabled, denied, mayNameQuotaProject, needsQuotaProject } = this.#switches;
    const deny = (message: string): ApiError => new ApiError("PERMISSION_DENIED", message);
    if (headers.get("authorization") !== `Bearer ${accessToken}`) {
      throw new ApiError("UNAUTHENTICATED", "Request had invalid authentication credentials.");
    }
    const quotaProject = headers.get("x-goog-user-project");
    if (quotaProject === null && needsQuotaProject) {
      throw deny("The aiplatform.googleapis.com API requires a quota project, which is not set by default.");
    }
    if (quotaProject !== null && !mayNameQuotaProject) {
      throw deny(
        `Caller does not have required permission to use project ${quotaProject}. Grant the caller the ` +
          "roles/serviceusage.serviceUsageConsumer role, or a custom role with the serviceusage.services.use permission.",
      );
    }
    if (quotaProject !== null && quotaProject !== PROJECT_ID && quotaProject !== PROJECT_NUMBER) throw notFound(name);
    if (!apiEnabled) throw deny(`Vertex AI API has not been used in project ${PROJECT_ID} before or it is disabled.`);
    if (denied.includes(operation) || !name.startsWith(`projects/${PROJECT_NUMBER}/`)) {
      throw deny(`Permission denied on resource '//aiplatform.googleapis.com/${name}' (or it may not exist).`);
    }
  }

  #count({ quota }: Endpoint): void {
    const most = quota ? this.#switches.quotas[quota] : Number.POSITIVE_INFINITY;
    if (!quota || most === Number.POSITIVE_INFINITY) return;
    const now = performance.now();
    const recent = (this.#admitted.get(quota) ?? []).filter((at) => now - at < 60_000);
    if (recent.length >= most) throw quotaExceeded(quota);
    this.#admitted.set(quota, [...recent, now]);
  }
}

export function quotaExceeded(quota: string): ApiError {
  return new ApiError("RESOURCE_EXHAUSTED", `Quota exceeded for ${quota} of service aiplatform.googleapis.com.`);
}
