import { SandboxError } from "@sandport/core";
import type { SnapshotRecord } from "@sandport/core/driver";
import { amend, asSandboxError, scopeKeyOf, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { Api } from "../api/api.ts";
import { confirmDelete, startDelete } from "../api/deletes.ts";
import { unreadable } from "../api/json.ts";
import { idOf, lastPart, nameOf, resourceName, timestamp } from "../api/names.ts";
import { finishOperation, startOperation } from "../api/operations.ts";
import { failedPrecondition, isMissing } from "../api/refusal.ts";
import { getSandbox } from "./sandbox-lookup.ts";
import { type Size, shapeFor, shapeOf, TEMPLATE_PREFIX, template } from "./template-shape.ts";

// A restore inherits its source's template. A snapshot's id therefore ends in what that template fixes, so that a
// create which asks for something else is refused, and no sandbox gets the internet without asking.
const SNAPSHOT_ID = /^(.+?)(?:_(allow|deny)_(\d+)_(\d+))?$/;

// A stored format. The service keeps neither a snapshot's template nor its scope, so its display name does:
//
//   sandport-v1-<template>                                0.1.0, which is in no scope's list
//   sandport-v1-<template>.<scope key>.<end of its id>
const snapshot = z.object({ name: resourceName, displayName: z.string(), createTime: z.optional(timestamp) });
const templatePart = (templateName: string): string => TEMPLATE_PREFIX + lastPart(templateName);

export function needsTemplate(displayName: string | undefined, templateName: string): boolean {
  return displayName?.split(".")[0] === templatePart(templateName);
}

export async function takeSnapshot(api: Api, id: string, signal: AbortSignal): Promise<string> {
  const { context } = api;
  const gone = (cause?: unknown): SandboxError =>
    new SandboxError("SANDBOX_GONE", `Sandbox ${id} is gone.`, { effect: "none", sandboxId: id, cause });
  const name = nameOf(id, "sandboxEnvironments");
  if (!name) throw gone();
  const lookUp = () => context.read("get", (attempt) => getSandbox(api, name, attempt), signal);
  const source = await lookUp();
  if (!source) throw gone();
  const from = source.sandboxEnvironmentTemplate;
  const found = from && (await context.read("get-template", (attempt) => api.get(from, template, attempt), signal));

  const shape = found && shapeOf(found);
  const idEnd = shape ? `_${shape.internet ? "allow" : "deny"}_${shape.milliCpus}_${shape.memoryMb}` : "";
  const body = { displayName: [templatePart(from ?? "unknown"), scopeKeyOf(context.scope), idEnd].join(".") };
  const operation = await startOperation(api, `${name}:snapshot`, body, signal).catch(async (error: unknown) => {
    const isGone = isMissing(error) || (failedPrecondition(error) && !(await lookUp()));
    throw isGone ? gone(asSandboxError(error).cause) : error;
  });
  const wait = { what: "take the snapshot", timeoutMs: context.budgets().readyMs, signal };
  const made = await finishOperation(api, operation, wait);
  if (!made.name) throw amend(unreadable("The finished snapshot", "it has no name"), { effect: "applied" });
  return idOf(made.name) + idEnd;
}

export async function listSnapshots(api: Api, engine: string, signal: AbortSignal): Promise<SnapshotRecord[]> {
  const all = await api.list(engine, "sandboxEnvironmentSnapshots", snapshot, signal);
  return all.flatMap(({ name, displayName, createTime }) => {
    const [, scopeKey, idEnd = ""] = displayName.split(".");
    return scopeKey === scopeKeyOf(api.context.scope) ? [{ id: idOf(name) + idEnd, createdAt: createTime }] : [];
  });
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
  const name = snapshotName(snapshotId);
  await confirmDelete(api, name, await startDelete(api, name, signal), signal);
}
