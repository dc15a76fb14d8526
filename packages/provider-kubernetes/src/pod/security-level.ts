import { SandboxError } from "@sandport/core";
import type { ApiServer } from "../api/api-server.ts";
import { anyObject } from "../api/objects.ts";
import type { SecurityLevel } from "./pod-spec.ts";

/** Asks the namespace by a dry run of a "baseline" pod, which needs no right to read the namespace itself. */
export async function requiredLevel(api: ApiServer, baselinePod: object, signal: AbortSignal): Promise<SecurityLevel> {
  try {
    await api.send(
      { method: "POST", resource: "pods", query: { dryRun: "All" }, body: baselinePod },
      anyObject,
      signal,
    );
    return "baseline";
  } catch (error) {
    if (SandboxError.is(error) && error.message.includes('violates PodSecurity "restricted')) return "restricted";
    throw error;
  }
}
