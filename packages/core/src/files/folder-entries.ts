import type { TransferOptions } from "../api/files.ts";
import { invalidInput } from "../api/parse-input.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import type { GuestFiles } from "../driver/guest.ts";
import type { ArchiveEntry } from "../formats/archive.ts";
import { hostileArchive, readArchive } from "../formats/archive-reader.ts";
import { checkedEntries } from "./checked-entries.ts";
import { excludedBy, parentsOf } from "./exclusions.ts";
import { tornWarning, type Warn } from "./warnings.ts";

type Selection = Pick<TransferOptions, "exclude" | "filter" | "signal">;

/** What the caller wants of a folder in the sandbox. The sandbox may be hostile, so the entries are checked. */
export async function* folderEntries(
  guest: GuestFiles,
  path: string,
  options: Selection,
  warn: Warn,
): AsyncGenerator<ArchiveEntry> {
  const isExcluded = excludedBy(options.exclude);
  const leftOut = new Set<string>();
  const wants = (name: string): boolean => {
    if (name === ".") return true;
    if (leftOut.size > 0 && [...parentsOf(name), name].some((step) => leftOut.has(step))) return false;
    if (!isExcluded(name) && options.filter?.(name) !== false) return true;
    leftOut.add(name);
    return false;
  };
  for await (const entry of checkedEntries(sentEntries(guest, path, options, warn), hostileArchive)) {
    if (!wants(entry.path)) continue;
    if (entry.type === "Link" && !wants(entry.linkpath ?? "")) {
      const problem = `${JSON.stringify(entry.path)} is a hard link to a file that was left out.`;
      throw invalidInput(`${problem} Include both, or neither.`);
    }
    yield entry;
  }
}

async function* sentEntries(
  guest: GuestFiles,
  path: string,
  { exclude = [], filter, signal }: Selection,
  warn: Warn,
): AsyncGenerator<ArchiveEntry> {
  const onTorn = (name: string): void => {
    if ([...parentsOf(name), name].every((step) => filter?.(step) !== false)) warn("copy", tornWarning(name));
  };
  try {
    if (guest.readFolder) return yield* guest.readFolder(path, { exclude, onTorn }, signal);
  } catch (error) {
    if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
  }
  yield* readArchive(guest.pack(path, signal), hostileArchive);
}
