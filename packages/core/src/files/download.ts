import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { TransferOptions } from "../api/files.ts";
import { amend, SandboxError } from "../api/sandbox-error.ts";
import type { GuestFiles } from "../driver/guest.ts";
import { usableMode } from "./checked-entries.ts";
import { folderEntries } from "./folder-entries.ts";
import { hostError } from "./host-error.ts";
import { replaceFile } from "./host-file.ts";
import { progressOf } from "./progress.ts";
import { TargetFolder } from "./target-folder.ts";
import type { Warn } from "./warnings.ts";

export async function download(
  guest: GuestFiles,
  path: string,
  toHostPath: string,
  options: TransferOptions,
  warn: Warn,
): Promise<void> {
  const info = await guest.stat(path, options.signal);
  if (!info) {
    const message = `Cannot download ${JSON.stringify(path)}: there is no such file or folder.`;
    throw new SandboxError("FILE_NOT_FOUND", message, { effect: "none", errno: "ENOENT" });
  }
  const target = resolve(toHostPath);
  const folder = info.type === "directory" ? new TargetFolder(target, progressOf(options)) : undefined;
  try {
    if (folder) {
      for await (const entry of folderEntries(guest, path, options, warn)) await folder.add(entry);
      folder.applyFolderModes();
    } else {
      await mkdir(dirname(target), { recursive: true });
      // The file may have grown since.
      let count = progressOf(options, info.size);
      const onSize = (bytes: number): void => {
        count = progressOf(options, bytes);
      };
      const content = guest.read(path, { offset: 0, onSize }, options.signal);
      const entry = { path, size: info.size, mode: usableMode(info.mode, false), content };
      await replaceFile(target, entry, (bytes) => count(bytes));
    }
  } catch (cause) {
    const error = hostError(`download to ${JSON.stringify(toHostPath)}`, cause);
    throw folder?.touched ? amend(error, { effect: "unknown" }) : error;
  }
}
