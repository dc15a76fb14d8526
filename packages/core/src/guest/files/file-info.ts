import { posix } from "node:path";
import * as z from "zod/mini";
import type { FileInfo } from "../../api/files.ts";
import { garbled } from "../wire/reply.ts";

const TYPES = new Map<number, FileInfo["type"]>([
  [0o100000, "file"],
  [0o040000, "directory"],
  [0o120000, "symlink"],
]);

/** `stat -c '%f %s %Y %y'`: the mode in hex, the size, the time in seconds, and a date with the time's fraction. */
const FACTS = /^([0-9a-f]{1,8}) (\d{1,16}) (-?\d{1,12}) \S{1,16} [\d:]{8}(\.\d{1,9})?(?: [+-]\d{4})?(?: \.\/(.+))?$/s;
const factsSchema = z.tuple([
  z.string(),
  z.string(),
  z.string(),
  z.string(),
  z.optional(z.string()),
  z.optional(z.string()),
]);

/** With a name after the facts, `path` is the folder that the name is relative to. */
export function parseFileInfo(line: string, path: string): FileInfo {
  const result = factsSchema.safeParse(FACTS.exec(line)?.slice());
  if (!result.success) throw garbled("describes a file in a way that makes no sense");
  const [, hexMode, size, seconds, fraction = "0", entry = ""] = result.data;
  const mode = Number.parseInt(hexMode, 16);
  const whole = posix.resolve("/", path, entry);
  return {
    path: whole,
    name: posix.basename(whole),
    type: TYPES.get(mode & 0o170000) ?? "other",
    size: Number(size),
    mode: mode & 0o7777,
    modifiedAt: new Date(Number(seconds) * 1000 + Math.floor(Number(fraction) * 1000)),
  };
}

export function parseListing(output: Buffer): FileInfo[] {
  const text = output.toString();
  const folderEnd = text.indexOf("\0");
  const lines = text.slice(folderEnd + 1).split("//\n");
  if (folderEnd < 0 || lines.pop() !== "") throw garbled("has a listing that was cut short");
  const folder = text.slice(0, folderEnd);
  return lines.map((line) => parseFileInfo(line, folder)).sort((a, b) => (a.path < b.path ? -1 : 1));
}
