import { chmod, lstat, mkdir, readdir, readFile, readlink, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ArchiveEntry } from "@sandport/core/internal";
import { AWKWARD_NAMES, EVERY_BYTE } from "./samples.ts";

/** Every entry under a host folder, with its mode and its content or its link. */
export async function treeOf(root: string, below = ""): Promise<Record<string, string>> {
  const tree: Record<string, string> = {};
  for (const name of await readdir(join(root, below))) {
    const [path, full] = [join(below, name), join(root, below, name)];
    const stats = await lstat(full);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `-> ${await readlink(full)}`;
    else if (stats.isDirectory()) Object.assign(tree, { [path]: `folder ${mode}` }, await treeOf(root, path));
    else tree[path] = stats.isFile() ? `${mode} ${await readFile(full, "latin1")}` : "special";
  }
  return tree;
}

/** Fills a host folder with all that a copy has to keep. */
export async function plantTree(source: string): Promise<void> {
  const deep = join("long-name-".repeat(12), "long-name-".repeat(12));
  await Promise.all([deep, "empty"].map((folder) => mkdir(join(source, folder), { recursive: true })));
  for (const name of [...AWKWARD_NAMES, "@at", join(deep, "file")]) await writeFile(join(source, name), EVERY_BYTE);
  await writeFile(join(source, "run"), "#!/bin/sh\necho ran\n", { mode: 0o750 });
  await chmod(join(source, "empty"), 0o700);
  await symlink("run", join(source, "link"));
  await symlink("absent", join(source, "dangling"));
}

export const file = (path: string): ArchiveEntry => ({ path, mode: 0o666, size: 4, content: Buffer.from("evil") });
export const directory = (path: string): ArchiveEntry => ({ path, mode: 0o777, size: 0, type: "Directory" });
const softLink = (path: string, linkpath: string): ArchiveEntry => ({
  ...directory(path),
  type: "SymbolicLink",
  linkpath,
});
const hardLink = (path: string, linkpath: string): ArchiveEntry => ({ ...directory(path), type: "Link", linkpath });

/** Archives that no honest tar makes, given the ways to name a host folder that holds "victim". */
export const HOSTILE: Readonly<Record<string, (relative: string, absolute: string) => ArchiveEntry[][]>> = {
  "names with ..": (out) => [[file(`${out}/victim`)], [file(`a/../${out}/new`)], [directory(out)]],
  "absolute names": (_, out) => [[file(`${out}/victim`)], [file(`${out}/new`)], [directory(out)]],
  "a symlink and then a write through it": (...ways) =>
    ways.flatMap((out) => [
      [softLink("a", out), file("a/victim")],
      [softLink("a", out), directory("a")],
      [softLink("a", `${out}/victim`), file("a")],
    ]),
  "hard links to the outside": (...ways) =>
    ways.flatMap((out) => [
      [hardLink("a", `${out}/victim`)],
      [hardLink("a", `${out}/victim`), file("a")],
      [softLink("a", out), hardLink("b", "a/victim")],
    ]),
};
