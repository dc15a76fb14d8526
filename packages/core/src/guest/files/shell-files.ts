import { posix } from "node:path";
import type { FileInfo } from "../../api/files.ts";
import { amend, type SandboxError } from "../../api/sandbox-error.ts";
import type { ByteSource, FileRange, FolderQuery, GuestFiles, ListBounds } from "../../driver/guest.ts";
import { type ArchiveEntry, archiveOf } from "../../formats/archive.ts";
import { randomId } from "../../formats/random-id.ts";
import { type FileAction, runFileJob } from "../jobs/file-job.ts";
import type { JobReader } from "../jobs/reader.ts";
import type { Link } from "../wire/link.ts";
import { discardStaged } from "../wire/payload.ts";
import { type Frame, garbled } from "../wire/reply.ts";
import { asRead } from "./as-read.ts";
import { parseFileInfo, parseListing } from "./file-info.ts";
import { guestPattern } from "./patterns.ts";
import { readFile } from "./read-file.ts";
import { readFolder } from "./read-folder.ts";
import { refusal } from "./refusal.ts";
import { writeFolder } from "./write-folder.ts";

type Signal = AbortSignal | undefined;

type Operation = FileAction & {
  readonly payload?: ByteSource;
  /** Completes "Cannot ...". */
  readonly purpose: string;
  /** It has several steps, so a failure may come after some of them. */
  readonly piecemeal?: boolean;
};

/** Keeps one `mv` within the kernel's limit on arguments. */
const FILES_PER_GROUP = 1000;

const show = JSON.stringify;
const octal = (mode: number | undefined): string => mode?.toString(8) ?? "";
/** With a final slash, a symlink would stand for its target. */
const entryOf = (path: string): string => path.replace(/(?<=[^/])\/+$/, "");

export class ShellFiles implements GuestFiles {
  readonly #link: Link;
  readonly #reader: JobReader;

  constructor(link: Link, reader: JobReader) {
    this.#link = link;
    this.#reader = reader;
  }

  read(path: string, range: FileRange, signal: Signal): AsyncIterable<Uint8Array> {
    return readFile(this.#link, path, range, signal);
  }

  async write(path: string, payload: ByteSource, mode: number | undefined, signal: Signal): Promise<void> {
    await this.#run({ action: "write", args: [path, octal(mode)], payload, purpose: `write ${show(path)}` }, signal);
  }

  async writeMany(files: ReadonlyMap<string, Uint8Array>, signal: Signal): Promise<void> {
    const folders: string[] = [];
    const open = new Map<string, { index: number; count: number }>();
    const entries = [...files].map(([path, content]) => {
      if (/(^|\/)\.{0,2}$|^~$/.test(path)) throw refusal(`write ${show(path)}`, "EISDIR", { effect: "none" });
      const folder = posix.dirname(path);
      let group = open.get(folder);
      if (!group || group.count === FILES_PER_GROUP) {
        group = { index: folders.push(folder) - 1, count: 0 };
        open.set(folder, group);
      }
      group.count++;
      return { path: `${group.index}/${posix.basename(path)}`, mode: 0o644, size: content.length, content };
    });
    if (entries.length === 0) return;
    await this.#run(
      { action: "write_many", args: folders, payload: archiveOf(entries), purpose: "write the files", piecemeal: true },
      signal,
    );
  }

  stat(path: string, signal: Signal): Promise<FileInfo | undefined> {
    const parse = ([frame]: Frame[]): FileInfo | undefined => {
      if (frame?.type === "stat") return parseFileInfo(frame.words.join(" "), frame.body.toString());
      if (frame?.type !== "failed") throw garbled("says nothing of the file");
      const error = refusal(`look at ${show(path)}`, frame.body.toString(), { effect: "none" });
      if (error.code !== "FILE_NOT_FOUND") throw error;
      return undefined;
    };
    return this.#link.read({ operation: "stat", args: [path], parse }, signal);
  }

  list(path: string, recursive: boolean, signal: Signal, bounds: ListBounds = {}): Promise<FileInfo[]> {
    const args = [path, recursive ? 1 : 0, bounds.depth ?? "", ...(bounds.exclude ?? []).map(guestPattern)] as const;
    return asRead(this.#run({ action: "list", args, purpose: `list ${show(path)}` }, signal).then(parseListing));
  }

  async mkdir(path: string, signal: Signal): Promise<void> {
    await this.#run({ action: "mkdir", args: [path], purpose: `make the folder ${show(path)}` }, signal);
  }

  async remove(path: string, recursive: boolean, signal: Signal): Promise<void> {
    const args = [entryOf(path), recursive ? 1 : 0] as const;
    await this.#run({ action: "remove", args, purpose: `remove ${show(path)}`, piecemeal: recursive }, signal);
  }

  async rename(from: string, to: string, signal: Signal): Promise<void> {
    await this.#run(
      { action: "rename", args: [entryOf(from), entryOf(to)], purpose: `rename ${show(from)} to ${show(to)}` },
      signal,
    );
  }

  async unpack(path: string, payload: AsyncIterable<Uint8Array>, mode: number, signal: Signal): Promise<void> {
    await this.#run(
      { action: "unpack", args: [path, octal(mode)], payload, purpose: `copy into ${show(path)}`, piecemeal: true },
      signal,
    );
  }

  async *pack(path: string, signal: Signal): AsyncGenerator<Uint8Array> {
    const name = randomId();
    try {
      const archive = await asRead(
        this.#run({ action: "pack", args: [path, name], purpose: `copy ${show(path)}` }, signal),
      );
      yield* this.read(archive.toString("latin1", 0, 512), { offset: 0 }, signal);
    } finally {
      discardStaged(this.#link, name);
    }
  }

  readFolder(path: string, query: FolderQuery, signal: Signal): AsyncIterable<ArchiveEntry> {
    return readFolder(this.#link, this.#reader, path, query, signal);
  }

  writeFolder(path: string, entries: AsyncIterable<ArchiveEntry>, signal: Signal): Promise<void> {
    const purpose = `copy into ${show(path)}`;
    return writeFolder((job, jobSignal) => this.#run({ ...job, purpose }, jobSignal), path, entries, signal);
  }

  #run({ purpose, piecemeal, ...job }: Operation, signal: Signal): Promise<Buffer> {
    const fail = (report: string): SandboxError => {
      const error = refusal(purpose, report, { effect: "none", sandboxId: this.#link.sandboxId });
      return piecemeal && error.code !== "FILE_NOT_FOUND" ? amend(error, { effect: "unknown" }) : error;
    };
    return runFileJob(this.#link, this.#reader, { ...job, fail }, signal);
  }
}
