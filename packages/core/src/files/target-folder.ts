import { chmodSync, createReadStream, lstatSync, mkdirSync, rmSync, type Stats, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { ArchiveEntry } from "../formats/archive.ts";
import { hostileArchive } from "../formats/archive-reader.ts";
import { hostName } from "../formats/file-name.ts";
import { parentsOf } from "./exclusions.ts";
import { createFile, replaceFile } from "./host-file.ts";

/** Names that only Windows takes for a way out of a folder. */
const WINDOWS_ESCAPE = /[\\:]|(^|\/)\.\.[. ]*(\/|$)/;

/**
 * Writes checked entries inside one folder and nowhere else. Every parent is checked to be a real folder, no folder is
 * ever replaced, and a file is made anew instead of opened: so no link, old or new, is followed.
 */
export class TargetFolder {
  touched = false;
  readonly #root: string;
  readonly #count: (bytes: number) => void;
  readonly #realFolders = new Set<string>();
  readonly #folderModes = new Map<string, number>();
  #rootIsNew = false;

  constructor(root: string, count: (bytes: number) => void) {
    this.#root = root;
    this.#count = count;
  }

  async add(entry: ArchiveEntry): Promise<void> {
    if (!this.touched) this.#rootIsNew = mkdirSync(this.#root, { recursive: true }) !== undefined;
    this.touched = true;
    if (entry.path !== ".") await this.#place(this.#within(entry.path), entry);
    else if (this.#rootIsNew) this.#folderModes.set(this.#root, entry.mode);
  }

  /** Last, and deepest first, since a mode may forbid writing. */
  applyFolderModes(): void {
    for (const [path, mode] of [...this.#folderModes].reverse()) chmodSync(hostName(path), mode);
  }

  async #place(path: string, entry: ArchiveEntry): Promise<void> {
    const existing = look(path);
    const write = existing ? replaceFile : createFile;
    if (entry.type === "Directory") {
      if (!existing?.isDirectory()) {
        rmSync(hostName(path), { force: true });
        mkdirSync(hostName(path));
      }
      this.#folderModes.set(path, entry.mode);
    } else if (entry.type === "SymbolicLink") {
      if (existing) rmSync(hostName(path));
      symlinkSync(hostName(entry.linkpath ?? ""), hostName(path));
    } else if (entry.type === "Link") {
      const source = this.#within(entry.linkpath ?? "");
      const stats = look(source);
      if (!stats?.isFile()) throw hostileArchive("a hard link leads to no file");
      await write(path, { ...entry, size: stats.size, content: contentOf(source) }, () => {});
    } else {
      await write(path, entry, this.#count);
    }
  }

  #within(path: string): string {
    if (process.platform === "win32" && WINDOWS_ESCAPE.test(path))
      throw hostileArchive(`${JSON.stringify(path)} cannot be a name on Windows`);
    for (const parent of parentsOf(path)) {
      if (this.#realFolders.has(parent)) continue;
      const folder = join(this.#root, parent);
      const existing = look(folder);
      if (!existing) mkdirSync(hostName(folder));
      else if (!existing.isDirectory()) throw hostileArchive("it writes through a link or a file");
      this.#realFolders.add(parent);
    }
    return join(this.#root, path);
  }
}

function look(path: string): Stats | undefined {
  return lstatSync(hostName(path), { throwIfNoEntry: false });
}

/** Opens the file only when it is read. */
async function* contentOf(path: string): AsyncGenerator<Uint8Array> {
  yield* createReadStream(hostName(path), { highWaterMark: 1024 * 1024 });
}
