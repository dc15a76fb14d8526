import type { Api } from "../api/api.ts";
import { engineOf, lastPart } from "../api/names.ts";
import { failedPrecondition, ignoreMissing } from "../api/refusal.ts";
import { type SandboxResource, sandbox } from "./sandbox-record.ts";

/** Undefined for one that is gone. A failed precondition may mean that it has expired, and the list then decides. */
export async function getSandbox(api: Api, name: string, signal: AbortSignal): Promise<SandboxResource | undefined> {
  try {
    return await api.get(name, sandbox, signal);
  } catch (error) {
    if (!failedPrecondition(error)) throw error;
    const all = await api.list(engineOf(name), "sandboxEnvironments", sandbox, signal).catch(ignoreMissing);
    const listed = all?.find((found) => lastPart(found.name) === lastPart(name));
    return listed?.expireTime && listed.expireTime.getTime() <= Date.now() ? undefined : listed;
  }
}
