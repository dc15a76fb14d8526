import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../parse-json.ts";
import { errnoOf } from "./pipes.ts";

const recordSchema = z.object({
  version: z.literal(1),
  label: z.string(),
  nameKey: z.optional(z.string().check(z.regex(/^\w+$/))),
  createdAt: z.number(),
  expiresAt: z.number(),
  ports: z.array(z.int()),
});
const hostPortsSchema = z.record(z.string(), z.int());

export type StoredRecord = z.infer<typeof recordSchema>;

export function writeRecord(folder: string, record: StoredRecord): void {
  writeFileSync(join(folder, "record.new"), JSON.stringify(record));
  renameSync(join(folder, "record.new"), join(folder, "record.json"));
}

/** "foreign" is a record that this version cannot read. */
export function readRecord(folder: string): StoredRecord | "foreign" | undefined {
  return readJson(join(folder, "record.json"), recordSchema);
}

/** The host's port for each guest port, once the gateway has written them. */
export function readHostPorts(folder: string): Record<string, number> | undefined {
  const ports = readJson(join(folder, "ports.json"), hostPortsSchema);
  return ports === "foreign" ? undefined : ports;
}

export function hasStarted(folder: string): boolean {
  return existsSync(join(folder, "started"));
}

/** Its processes are dead, and its keeper is removing its files. */
export function isEnding(folder: string): boolean {
  return !existsSync(join(folder, "run", "door"));
}

function readJson<T>(path: string, schema: z.ZodMiniType<T>): T | "foreign" | undefined {
  try {
    return parseJson(schema, readFileSync(path, "utf8")) ?? "foreign";
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
