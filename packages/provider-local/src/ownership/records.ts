// A stored format: <home>/owners/<holder>-<token>.pending from before a create is sent, renamed to .json once the
// sandbox is known to exist. The holder in the name lets a watchdog clear even a record that its owner died writing.
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../parse-json.ts";
import { ownerSchema } from "./owner.ts";

const recordSchema = z.object({
  version: z.literal(1),
  owner: ownerSchema,
  runtime: z.string(),
  /** Which engine or store of that runtime holds the sandbox. */
  backend: z.string(),
  token: z.string().check(z.regex(/^[0-9a-f]{16,}$/)),
  writtenAt: z.number(),
});
export type OwnerRecord = z.infer<typeof recordSchema>;

export interface RecordFile {
  readonly path: string;
  /** Stands for one watchdog. */
  readonly holder: string;
  readonly pending: boolean;
  /** Undefined when it cannot be understood. */
  readonly record: OwnerRecord | undefined;
}

const FILE_NAME = /^([0-9a-f]+)-[0-9a-f]+\.(pending|json)$/;

/** Gives the record's path. */
export async function writeRecord(home: string, holder: string, record: OwnerRecord): Promise<string> {
  await mkdir(join(home, "owners"), { recursive: true, mode: 0o700 });
  const path = join(home, "owners", `${holder}-${record.token}.pending`);
  await writeFile(path, JSON.stringify(record), { mode: 0o600 });
  return path;
}

/** Gives the record's new path. One that cannot be renamed still does its job. */
export function confirmRecord(path: string): Promise<string> {
  const confirmed = path.replace(/pending$/, "json");
  return rename(path, confirmed).then(
    () => confirmed,
    () => path,
  );
}

export function removeRecord(path: string): Promise<void> {
  return rm(path, { force: true });
}

export async function readRecords(home: string): Promise<RecordFile[]> {
  const files: RecordFile[] = [];
  for (const name of await readdir(join(home, "owners")).catch(() => [])) {
    const [, holder, kind] = FILE_NAME.exec(name) ?? [];
    if (!holder) continue;
    const path = join(home, "owners", name);
    const record = parseJson(recordSchema, await readFile(path, "utf8").catch(() => ""));
    files.push({ path, holder, pending: kind === "pending", record });
  }
  return files;
}
