import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { latestDeadline } from "../../lifetime/deadline-folder.ts";
import { parseJson } from "../../parse-json.ts";
import { errnoOf, REQUEST_PIPE } from "./pipes.ts";

/** In a sandbox's folder, where its supervisor reads them. */
export const DEADLINES = "deadlines";
export const ACTIVITY_FILE = "activity";

const recordSchema = z.object({
  version: z.literal(1),
  label: z.string(),
  nameKey: z.optional(z.string().check(z.regex(/^\w+$/))),
  createdAt: z.number(),
  expiresAt: z.number(),
  ports: z.array(z.int()),
  /** Absent where the supervisor is too old to follow an extension. */
  maxTtlMs: z.optional(z.number()),
  userLabels: z.optional(z.string()),
  cgroup: z.optional(z.string()),
});
const hostPortsSchema = z.record(z.string(), z.int());

export type StoredRecord = z.infer<typeof recordSchema>;

export function writeRecord(folder: string, record: StoredRecord): void {
  const draft = join(folder, `record.${randomUUID()}`);
  writeFileSync(draft, JSON.stringify(record));
  renameSync(draft, join(folder, "record.json"));
}

/** "foreign" is a record that this version cannot read. */
export function readRecord(folder: string): StoredRecord | "foreign" | undefined {
  const record = readJson(join(folder, "record.json"), recordSchema);
  if (typeof record !== "object") return record;
  return { ...record, expiresAt: latestDeadline(join(folder, DEADLINES), record.expiresAt) };
}

/** The host's port for each guest port, once the gateway has written them. */
export function readHostPorts(folder: string): Record<string, number> | undefined {
  const ports = readJson(join(folder, "ports.json"), hostPortsSchema);
  return ports === "foreign" ? undefined : ports;
}

export function hasStarted(folder: string): boolean {
  return existsSync(join(folder, "started"));
}

/** Its processes are dead, and its supervisor is removing its files. */
export function isEnding(folder: string): boolean {
  return !existsSync(join(folder, REQUEST_PIPE));
}

function readJson<T>(path: string, schema: z.ZodMiniType<T>): T | "foreign" | undefined {
  try {
    return parseJson(schema, readFileSync(path, "utf8")) ?? "foreign";
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
