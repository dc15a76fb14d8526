import type { CallOptions } from "./provider-options.ts";

/** Text is written as UTF-8. */
export type FileContent = string | Uint8Array;

/** What `stat` and `list` say of a path. */
export interface FileInfo {
  /** Absolute. */
  readonly path: string;
  /** The last part of the path. */
  readonly name: string;
  /** "other" is a pipe, a socket or a device. */
  readonly type: "file" | "directory" | "symlink" | "other";
  /** In bytes. */
  readonly size: number;
  /** Permission bits, such as `0o644`. */
  readonly mode: number;
  /** When the content last changed. */
  readonly modifiedAt: Date;
}

/** Applied where the files are, so what is left out is neither read nor sent. */
export interface Exclusions {
  /**
   * Names or relative paths, with `*` and `?`, which never match a slash. A bare name matches at any depth. A folder
   * takes all that is in it along.
   *
   * @example
   * { exclude: ["node_modules", "*.log", "./dist", "docs/*.pdf"] }
   */
  exclude?: readonly string[] | undefined;
}

/** For `upload` and `download`. */
export interface TransferOptions extends CallOptions, Exclusions {
  /** For `upload`: leave out what the folder's .gitignore files ignore. */
  gitignore?: boolean | undefined;
  /** Return false to leave out a path, given relative to the source. On a download, it saves no transfer. */
  filter?: ((path: string) => boolean) | undefined;
  /** Told how many bytes have moved so far, and of how many where that is known. */
  onProgress?: ((progress: { bytes: number; totalBytes?: number }) => void) | undefined;
}

/**
 * A sandbox's files. A path means what it means to a command: a relative one starts at `workdir`, and `~/` is HOME.
 * A missing path is `FILE_NOT_FOUND`, and any other refusal is `GUEST_REFUSED` with an `errno`.
 */
export interface Files {
  /** A file's bytes, or `length` of them from `offset`. Up to 500 MiB. */
  read(
    path: string,
    options?: CallOptions & { offset?: number | undefined; length?: number | undefined },
  ): Promise<Uint8Array<ArrayBuffer>>;
  /** A whole file as UTF-8 text. */
  readText(path: string, options?: CallOptions): Promise<string>;
  /** A file of any size, in bounded memory. */
  readStream(path: string, options?: CallOptions): ReadableStream<Uint8Array>;
  /**
   * Writes a whole file or nothing, and makes its parent folders. A file that it replaces keeps its mode by default.
   *
   * @example
   * await box.files.write("bin/hello", "#!/bin/sh\necho hello\n", { mode: 0o755 });
   */
  write(
    path: string,
    content: FileContent | AsyncIterable<Uint8Array>,
    options?: CallOptions & { mode?: number | undefined },
  ): Promise<void>;
  /** Many files in one transfer, each as by `write`. A failure may come after some of them. */
  writeMany(files: Record<string, FileContent>, options?: CallOptions): Promise<void>;
  /** Follows symlinks, which `list` does not. Undefined only when nothing is there. */
  stat(path: string, options?: CallOptions): Promise<FileInfo | undefined>;
  /** The entries of a folder (default `workdir`), sorted by path. `depth` is how many levels to list: 1 is the default. */
  list(
    path?: string,
    options?: CallOptions & Exclusions & { recursive?: boolean | undefined; depth?: number | undefined },
  ): Promise<FileInfo[]>;
  /** Makes a folder and its parents. One that exists is fine. */
  mkdir(path: string, options?: CallOptions): Promise<void>;
  /** Removes a file, a symlink or an empty folder; with `recursive`, any folder. */
  remove(path: string, options?: CallOptions & { recursive?: boolean | undefined }): Promise<void>;
  /** `to` is the new name, never a folder to move into. */
  rename(from: string, to: string, options?: CallOptions): Promise<void>;
  /**
   * Copies a file or a folder from this host. `to` becomes the copy; a folder is merged into one that exists.
   *
   * @example
   * await box.files.upload("./site", "site", { gitignore: true, exclude: [".git"] });
   */
  upload(hostPath: string, to: string, options?: TransferOptions): Promise<void>;
  /** Copies a file or a folder to this host, as `upload` does. It writes nothing outside `toHostPath`. */
  download(path: string, toHostPath: string, options?: TransferOptions): Promise<void>;
  /**
   * A folder's contents as a gzipped tar, to keep anywhere. It is made as it is read, so read it to its end or cancel it.
   *
   * @example
   * await other.files.extract(box.files.archive(".", { exclude: ["node_modules"] }), ".");
   */
  archive(path: string, options?: CallOptions & Exclusions): ReadableStream<Uint8Array>;
  /**
   * Unpacks a tar, gzipped or not, and merges it into a folder. An archive that is cut short, is damaged or leads
   * outside the folder is `INVALID_INPUT`, and changes nothing.
   */
  extract(archive: Uint8Array | AsyncIterable<Uint8Array>, to: string, options?: CallOptions): Promise<void>;
}
