import { SandboxError } from "@sandport/core";
import { amend, asSandboxError, unsupported } from "@sandport/core/internal";
import type { Api } from "../api/api.ts";
import { unreadable } from "../api/json.ts";
import { idOf, lastPart, nameOf } from "../api/names.ts";
import { finishOperation, startOperation } from "../api/operations.ts";
import { isMissing } from "../api/refusal.ts";
import { sandbox } from "./sandbox-record.ts";
import { type Size, shapeFor, shapeOf, TEMPLATE_PREFIX, template } from "./template-shape.ts";

// A restore inherits its source's template. A snapshot's id therefore ends in what that template fixes, so that a
// create which asks for something else is refused, and no sandbox gets the internet without asking.
const SNAPSHOT_ID = /^(.+?)(?:_(allow|deny)_(\d+)_(\d+))?$/;

/** The service does not say which template a snapshot needs, so its display name does. */
export const snapshotDisplayName = (templateName: string): string => TEMPLATE_PREFIX + lastPart(templateName);

export async function takeSnapshot(api: Api, id: string, signal: AbortSignal): Promise<string> {
  const { context } = api;
  const gone = (cause?: unknown): SandboxError =>
    new SandboxError("SANDBOX_GONE", `Sandbox ${id} is gone.`, { effect: "none", sandboxId: id, cause });
  const name = nameOf(id, "sandboxEnvironments");
  const source = name && (await context.read("get", (attempt) => api.get(name, sandbox, attempt), signal));
  if (!source) throw gone();
  const from = source.sandboxEnvironmentTemplate;
  const found = from && (await context.read("get-template", (attempt) => api.get(from, template, attempt), signal));

  const body = { displayName: snapshotDisplayName(from ?? "unknown") };
  const operation = await startOperation(api, `${name}:snapshot`, body, signal).catch((error: unknown) => {
    throw isMissing(error) ? gone(asSandboxError(error).cause) : error;
  });
  const wait = { what: "take the snapshot", timeoutMs: context.budgets().readyMs, signal };
  const made = await finishOperation(api, operation, wait);
  if (!made.name) throw amend(unreadable("The finished snapshot", "it has no name"), { effect: "applied" });
  if (!found) return idOf(made.name);
  const { internet, milliCpus, memoryMb } = shapeOf(found);
  return [idOf(made.name), internet ? "allow" : "deny", milliCpus, memoryMb].join("_");
}

export function snapshotName(snapshotId: string): string {
  const name = nameOf(SNAPSHOT_ID.exec(snapshotId)?.[1] ?? "", "sandboxEnvironmentSnapshots");
  if (!name) throw new SandboxError("NOT_FOUND", "There is no such snapshot on Google Cloud.", { effect: "none" });
  return name;
}

export function checkRestore(snapshotId: string, size: Size): void {
  const [, , egress, milliCpus = "0", memoryMb = "0"] = SNAPSHOT_ID.exec(snapshotId) ?? [];
  const asked = shapeFor(undefined, size);
  const refuse = (field: string, remedy: string): SandboxError =>
    unsupported(`On Google Cloud a restored sandbox keeps the ${field} of its source. ${remedy}.`);
  if (egress && asked.internet !== (egress === "allow")) throw refuse("egress", `Pass egress: "${egress}"`);
  if (size.cpus && asked.milliCpus !== Number(milliCpus)) throw refuse("cpus", "Leave out options.cpus");
  if (size.memoryMb && asked.memoryMb !== Number(memoryMb)) throw refuse("memoryMb", "Leave out options.memoryMb");
}

export async function deleteSnapshot(api: Api, snapshotId: string, signal: AbortSignal): Promise<void> {
  await api.delete(snapshotName(snapshotId), signal);
}
