import {
  chmodSync,
  closeSync,
  copyFileSync,
  fchmodSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  openSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { TransferOptions } from "./files.ts";

export interface Entry {
  readonly path: string;
  readonly type: string;
  readonly mode?: number | undefined;
  readonly mtime?: Date | undefined;
  readonly linkpath?: string | undefined;
}

export function hostileArchive(problem: string): SandboxError {
  return new SandboxError("UNEXPECTED_RESPONSE", `The sandbox's archive was refused: ${problem}.`, { effect: "none" });
}

/**
 * Writes an archive's entries inside one folder and nowhere else. Every parent is checked to be a real folder, no
 * folder is ever replaced, and a file is made anew instead of opened: so no link, old or new, is followed.
 */
export class TargetFolder {
  touched = false;
  readonly #root: string;
  readonly #filter: TransferOptions["filter"];
  readonly #realFolders = new Set<string>();
  readonly #folderModes: (readonly [path: string, mode: number])[] = [];
  readonly #leftOut = new Set<string>();
  #rootIsNew = false;
  #open: { descriptor: number; path: string; entry: Entry } | undefined;

  constructor(root: string, filter: TransferOptions["filter"]) {
    this.#root = root;
    this.#filter = filter;
  }

  begin(entry: Entry): void {
    const names = namesOf(entry.path);
    if (!this.touched) this.#rootIsNew = mkdirSync(this.#root, { recursive: true }) !== undefined;
    this.touched = true;
    if (names.length === 0) {
      if (this.#rootIsNew) this.#folderModes.push([this.#root, modeOf(entry)]);
    } else if (this.#wants(names)) {
      this.#place(this.#within(names), entry);
    }
  }

  /** Says whether the bytes were wanted. */
  append(chunk: Uint8Array): boolean {
    if (this.#open) writeFileSync(this.#open.descriptor, chunk);
    return this.#open !== undefined;
  }

  finish(): void {
    if (!this.#open) return;
    const { descriptor, entry } = this.#open;
    fchmodSync(descriptor, modeOf(entry));
    if (entry.mtime && Number.isFinite(entry.mtime.getTime())) futimesSync(descriptor, entry.mtime, entry.mtime);
    this.#open = undefined;
    closeSync(descriptor);
  }

  /** Removes a file that was cut short. */
  abandon(): void {
    if (!this.#open) return;
    closeSync(this.#open.descriptor);
    rmSync(this.#open.path, { force: true });
  }

  /** Last, and deepest first, since a mode may forbid writing. */
  applyFolderModes(): void {
    for (const [path, mode] of this.#folderModes.toReversed()) chmodSync(path, mode);
  }

  #place(path: string, entry: Entry): void {
    const existing = lstatSync(path, { throwIfNoEntry: false });
    const clear = (): void => rmSync(path, { force: true });
    if (entry.type === "Directory") {
      if (!existing?.isDirectory()) {
        clear();
        mkdirSync(path);
      }
      this.#folderModes.push([path, modeOf(entry)]);
    } else if (entry.type === "SymbolicLink") {
      if (existing) clear();
      symlinkSync(entry.linkpath ?? "", path);
    } else if (entry.type === "Link") {
      const names = namesOf(entry.linkpath ?? "");
      if (!this.#wants(names)) {
        const message = `${JSON.stringify(entry.path)} is a hard link to a file that the filter left out. Include both, or neither.`;
        throw new SandboxError("INVALID_INPUT", message, { effect: "none" });
      }
      const source = this.#within(names);
      if (source === path || !lstatSync(source, { throwIfNoEntry: false })?.isFile())
        throw hostileArchive("a hard link leads to no file");
      if (existing) clear();
      copyFileSync(source, path);
    } else if (entry.type.endsWith("File")) {
      if (existing) clear();
      this.#open = { descriptor: openSync(path, "wx", 0o600), path, entry };
    }
  }

  /** What is inside a folder that was left out is left out too. */
  #wants(names: string[]): boolean {
    if (!this.#filter) return true;
    if (names.some((_, index) => this.#leftOut.has(names.slice(0, index + 1).join("/")))) return false;
    if (this.#filter(names.join("/")) !== false) return true;
    this.#leftOut.add(names.join("/"));
    return false;
  }

  #within(names: string[]): string {
    let folder = this.#root;
    for (const name of names.slice(0, -1)) {
      folder = join(folder, name);
      if (this.#realFolders.has(folder)) continue;
      const existing = lstatSync(folder, { throwIfNoEntry: false });
      if (!existing) mkdirSync(folder);
      else if (!existing.isDirectory()) throw hostileArchive("it writes through a link or a file");
      this.#realFolders.add(folder);
    }
    return join(this.#root, ...names);
  }
}

/** Never set-user-id, set-group-id or sticky. */
function modeOf(entry: Entry): number {
  return (entry.mode ?? 0o644) & 0o777;
}

function namesOf(path: string): string[] {
  const names = path.split("/").filter((name) => name !== "" && name !== ".");
  const special = process.platform === "win32" ? /[\\:\0]|^\.\.[. ]*$/ : /\0|^\.\.$/;
  if (path.length > 8192 || path.startsWith("/") || names.some((name) => special.test(name))) {
    throw hostileArchive("a name in it leads outside the target");
  }
  return names;
}
