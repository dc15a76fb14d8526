import { posix } from "node:path";
import type { FileInfo } from "../api/files.ts";
import { invalidInput } from "../api/parse-input.ts";
import type { GuestFiles, ListBounds } from "../driver/guest.ts";
import { excludedBy, parentsOf } from "./exclusions.ts";

interface ListOptions extends ListBounds {
  readonly recursive?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export async function list(guest: GuestFiles, path: string, options: ListOptions): Promise<FileInfo[]> {
  const { depth, exclude, recursive = depth !== undefined, signal } = options;
  if (!recursive && depth !== undefined && depth > 1)
    throw invalidInput("options.depth goes into folders, which recursive: false forbids. Leave one of them out.");
  const entries = await guest.list(path, recursive, signal, { depth, exclude });
  const [first] = entries;
  if (!first || (depth === undefined && !exclude)) return entries;
  // A guest may have left out less than was asked for. The shortest path is of an entry of the folder itself.
  const shortest = entries.reduce((best, entry) => (entry.path.length < best.length ? entry.path : best), first.path);
  const start = shortest.length - posix.basename(shortest).length;
  const isExcluded = excludedBy(exclude);
  return entries.filter((entry) => {
    const steps = [...parentsOf(entry.path.slice(start)), entry.path.slice(start)];
    return steps.length <= (depth ?? steps.length) && !steps.some(isExcluded);
  });
}
