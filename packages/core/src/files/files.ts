import type { CallOptions } from "../provider/provider-options.ts";

export type FileContent = string | Uint8Array;

export interface FileInfo {
  readonly path: string;
  readonly name: string;
  readonly type: "file" | "directory" | "symlink" | "other";
  readonly size: number;
  readonly mode: number;
  readonly modifiedAt: Date;
}

export interface TransferOptions extends CallOptions {
  /** Return false to leave out a path, given relative to the source. */
  filter?: ((path: string) => boolean) | undefined;
  onProgress?: ((progress: { bytes: number; totalBytes?: number }) => void) | undefined;
}

/** A path means what it means to a command. Writes create parent folders. */
export interface Files {
  read(
    path: string,
    options?: CallOptions & { offset?: number | undefined; length?: number | undefined },
  ): Promise<Uint8Array<ArrayBuffer>>;
  readText(path: string, options?: CallOptions): Promise<string>;
  readStream(path: string, options?: CallOptions): ReadableStream<Uint8Array>;
  write(
    path: string,
    content: FileContent | AsyncIterable<Uint8Array>,
    options?: CallOptions & { mode?: number | undefined },
  ): Promise<void>;
  writeMany(files: Record<string, FileContent>, options?: CallOptions): Promise<void>;
  /** Follows symlinks, which `list` does not. Undefined only when nothing is there. */
  stat(path: string, options?: CallOptions): Promise<FileInfo | undefined>;
  list(path?: string, options?: CallOptions & { recursive?: boolean | undefined }): Promise<FileInfo[]>;
  mkdir(path: string, options?: CallOptions): Promise<void>;
  remove(path: string, options?: CallOptions & { recursive?: boolean | undefined }): Promise<void>;
  rename(from: string, to: string, options?: CallOptions): Promise<void>;
  /** A file or a folder. `to` becomes the copy; a folder is merged into one that exists. */
  upload(hostPath: string, to: string, options?: TransferOptions): Promise<void>;
  download(path: string, toHostPath: string, options?: TransferOptions): Promise<void>;
}
