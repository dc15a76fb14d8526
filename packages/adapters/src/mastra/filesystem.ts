import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import {
  type CopyOptions,
  DirectoryNotFoundError,
  type FileContent,
  type FileEntry,
  FileExistsError,
  FileNotFoundError,
  type FileStat,
  FilesystemError,
  IsDirectoryError,
  type ListOptions,
  MastraFilesystem,
  NotDirectoryError,
  type ProviderStatus,
  type ReadOptions,
  type RemoveOptions,
  StaleFileError,
  type WriteOptions,
} from "@mastra/core/workspace";
import type { Command, FileInfo, Files, Sandbox } from "@sandport/core";
import { nullIfMissing } from "../model/failures.ts";
import { asMastraError, type FileOperation } from "./file-errors.ts";

type UseSandbox = <T>(call: (sandbox: Sandbox) => Promise<T>) => Promise<T>;

/** The sandbox's files. A path means what it means to a command. */
export class SandportFilesystem extends MastraFilesystem {
  readonly id: string = `sandport-files-${randomUUID()}`;
  override readonly name = "SandportFilesystem";
  readonly provider = "sandport";
  status: ProviderStatus = "pending";
  readonly #useSandbox: UseSandbox;

  constructor(useSandbox: UseSandbox) {
    super({ name: "SandportFilesystem" });
    this.#useSandbox = useSandbox;
  }

  readFile(path: string, { encoding }: ReadOptions = {}): Promise<string | Buffer> {
    return this.#use("read", path, async ({ files }) => {
      const bytes = Buffer.from(await files.read(path));
      return encoding ? bytes.toString(encoding) : bytes;
    });
  }

  writeFile(path: string, content: FileContent, options: WriteOptions = {}): Promise<void> {
    const { recursive, overwrite, expectedMtime } = options;
    return this.#use("write", path, async ({ files }) => {
      if (recursive === false) await requireFolder(files, posix.dirname(path));
      const existing = overwrite === false || expectedMtime ? await files.stat(path) : undefined;
      if (existing && overwrite === false) throw new FileExistsError(path);
      if (existing && expectedMtime && existing.modifiedAt.getTime() !== expectedMtime.getTime()) {
        throw new StaleFileError(path, expectedMtime, existing.modifiedAt);
      }
      await files.write(path, content);
    });
  }

  appendFile(path: string, content: FileContent): Promise<void> {
    return this.#use("write", path, async (sandbox) => {
      const existing = await sandbox.files.stat(path);
      if (existing?.type === "directory") throw new IsDirectoryError(path);
      if (!existing) await sandbox.files.mkdir(posix.dirname(path));
      // A real append, which loses nothing that a process writes meanwhile.
      await runTool(sandbox, path, `cat >>${shellPath(path)}`, content);
    });
  }

  deleteFile(path: string, { force }: RemoveOptions = {}): Promise<void> {
    return this.#use("delete", path, async ({ files }) => {
      if ((await files.stat(path))?.type === "directory") throw new IsDirectoryError(path);
      await (force ? nullIfMissing(files.remove(path)) : files.remove(path));
    });
  }

  copyFile(src: string, dest: string, { overwrite, recursive }: CopyOptions = {}): Promise<void> {
    return this.#use("copy", src, async (sandbox) => {
      const { files } = sandbox;
      const source = await files.stat(src);
      if (!source) throw new FileNotFoundError(src);
      const folder = source.type === "directory";
      if (folder && !recursive) throw new IsDirectoryError(src);
      const existing = await files.stat(dest);
      if (existing && overwrite === false) throw new FileExistsError(dest);
      if (!folder && existing?.type === "directory") throw new IsDirectoryError(dest);
      await files.mkdir(folder ? dest : posix.dirname(dest));
      await runTool(sandbox, src, `cp ${folder ? `-R ${shellPath(src)}/.` : shellPath(src)} ${shellPath(dest)}`);
    });
  }

  moveFile(src: string, dest: string, { overwrite }: CopyOptions = {}): Promise<void> {
    return this.#use("move", src, async ({ files }) => {
      if (overwrite === false && (await files.stat(dest))) throw new FileExistsError(dest);
      await files.rename(src, dest);
    });
  }

  mkdir(path: string, { recursive }: { recursive?: boolean } = {}): Promise<void> {
    return this.#use("mkdir", path, async ({ files }) => {
      if (recursive === false) await requireFolder(files, posix.dirname(path));
      const existing = await files.stat(path);
      if (existing && existing.type !== "directory") throw new FileExistsError(path);
      await files.mkdir(path);
    });
  }

  rmdir(path: string, { recursive, force }: RemoveOptions = {}): Promise<void> {
    return this.#use("rmdir", path, async ({ files }) => {
      if (force && !(await files.stat(path))) return;
      await requireFolder(files, path);
      await files.remove(path, { recursive });
    });
  }

  readdir(path: string, options: ListOptions = {}): Promise<FileEntry[]> {
    return this.#use("readdir", path, ({ files }) => listEntries(files, path, options));
  }

  exists(path: string): Promise<boolean> {
    return this.#use("read", path, async ({ files }) => (await files.stat(path)) !== undefined);
  }

  stat(path: string): Promise<FileStat> {
    return this.#use("read", path, async ({ files }) => {
      const info = await files.stat(path);
      if (!info) throw new FileNotFoundError(path);
      const { name, size, modifiedAt } = info;
      return { name, path, type: typeOf(info), size, modifiedAt, createdAt: modifiedAt };
    });
  }

  async #use<T>(operation: FileOperation, path: string, call: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    await this.ensureReady();
    return this.#useSandbox(async (sandbox) => {
      try {
        return await call(sandbox);
      } catch (error) {
        throw asMastraError(error, operation, path);
      }
    });
  }
}

function typeOf(info: FileInfo | undefined): "file" | "directory" {
  return info?.type === "directory" ? "directory" : "file";
}

async function requireFolder(files: Files, path: string): Promise<void> {
  const info = await files.stat(path);
  if (!info) throw new DirectoryNotFoundError(path);
  if (info.type !== "directory") throw new NotDirectoryError(path);
}

async function listEntries(files: Files, path: string, options: ListOptions): Promise<FileEntry[]> {
  const { recursive, extension = [], maxDepth = Infinity } = options;
  const endings = [extension].flat().map((ending) => (ending.startsWith(".") ? ending : `.${ending}`));
  const listing = await files.list(path || ".", { recursive });
  // Entries carry whole paths, and the shortest parent among them is the folder itself.
  const folder = listing
    .map((info) => posix.dirname(info.path))
    .reduce((a, b) => (b.length < a.length ? b : a), listing[0]?.path ?? "");
  const entries = await Promise.all(
    listing.map(async (info): Promise<FileEntry> => {
      const name = posix.relative(folder, info.path);
      if (info.type !== "symlink") return { name, type: typeOf(info), size: info.size };
      return { name, type: typeOf(await files.stat(info.path).catch(() => undefined)), isSymlink: true };
    }),
  );
  return entries.filter(
    ({ name, type }) =>
      name.split("/").length - 1 <= maxDepth &&
      (type === "directory" || endings.length === 0 || endings.includes(posix.extname(name))),
  );
}

/** One shell word, with `~/` as HOME as in `Files`, that no program takes for an option. */
function shellPath(path: string): string {
  const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  if (path.startsWith("~/")) return `~/${quote(path.slice(2))}`;
  return quote(path.startsWith("/") ? path : `./${path}`);
}

async function runTool(sandbox: Sandbox, path: string, command: Command, stdin?: FileContent): Promise<void> {
  const { ok, stderr, status } = await sandbox.run(command, { stdin });
  if (!ok) throw new FilesystemError(stderr.trim() || `The operation ${status}.`, "EIO", path);
}
