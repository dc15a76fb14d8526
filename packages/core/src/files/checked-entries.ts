import type { ArchiveEntry } from "../formats/archive.ts";
import type { Refuse } from "../formats/archive-reader.ts";
import { parentsOf } from "./exclusions.ts";

const LONGEST_PATH = 8192;

/**
 * The entries of an archive from outside, made safe to unpack into an empty folder: paths are plain and relative, with
 * "." for the folder itself, and none leads through a link.
 */
export async function* checkedEntries(
  entries: AsyncIterable<ArchiveEntry>,
  refuse: Refuse,
): AsyncGenerator<ArchiveEntry> {
  const folders = new Set(["."]);
  // A hard link counts, since it may be to a symlink.
  const links = new Set<string>();
  const within = (name: string): string => {
    const names = name.split("/").filter((part) => part !== "" && part !== ".");
    if (name.length > LONGEST_PATH || name.startsWith("/") || name.includes("\0") || names.includes(".."))
      throw refuse(`${show(name)} leads outside the folder`);
    const path = names.join("/") || ".";
    if (links.size > 0 && parentsOf(path).some((parent) => links.has(parent)))
      throw refuse(`${show(name)} leads through a link`);
    return path;
  };
  for await (const entry of entries) {
    const path = within(entry.path);
    const isFolder = entry.type === "Directory";
    if ((isFolder ? links : folders).has(path)) throw refuse(`${show(entry.path)} is both a folder and something else`);
    for (const parent of parentsOf(path)) folders.add(parent);
    const checked = { ...entry, path, mode: usableMode(entry.mode, isFolder) };
    if (entry.type === "Link") checked.linkpath = within(entry.linkpath ?? "");
    // tar says this of a file that it was given twice.
    if (entry.type === "Link" && checked.linkpath === path) continue;
    if (isFolder) folders.add(path);
    else if (entry.linkpath !== undefined) links.add(path);
    yield checked;
  }
}

/** Never set-user-id, set-group-id or sticky. Windows gives a folder no search bits, so whoever may read it gets one. */
export function usableMode(mode: number, isFolder: boolean): number {
  const bits = mode & 0o777;
  return isFolder && (bits & 0o111) === 0 ? bits | ((bits & 0o444) >> 2) : bits;
}

function show(name: string): string {
  return JSON.stringify(name.slice(0, 200));
}
