import { chmod, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { GuestFiles } from "../guest/guest.ts";
import { randomId } from "../guest/wire/random-id.ts";
import { extract } from "./extract.ts";
import type { FileInfo, TransferOptions } from "./files.ts";
import { hostError } from "./host-error.ts";
import { progressOf } from "./progress.ts";

export async function download(
  guest: GuestFiles,
  path: string,
  toHostPath: string,
  options: TransferOptions,
): Promise<void> {
  const info = await guest.stat(path, options.signal);
  if (!info) {
    const message = `Cannot download ${JSON.stringify(path)}: there is no such file or folder.`;
    throw new SandboxError("FILE_NOT_FOUND", message, { effect: "none", errno: "ENOENT" });
  }
  const target = resolve(toHostPath);
  const isFolder = info.type === "directory";
  try {
    if (isFolder) await extract(guest.pack(path, options.signal), target, options);
    else await save(guest.read(path, { offset: 0 }, options.signal), target, info, options);
  } catch (error) {
    throw hostError(`download to ${JSON.stringify(toHostPath)}`, error, isFolder ? "unknown" : "none");
  }
}

/** The target appears whole or not at all. */
async function save(
  content: AsyncIterable<Uint8Array>,
  target: string,
  info: FileInfo,
  options: TransferOptions,
): Promise<void> {
  const count = progressOf(options, info.size);
  const draft = join(dirname(target), `.sandport-${randomId()}`);
  await mkdir(dirname(target), { recursive: true });
  const file = await open(draft, "wx", 0o600);
  try {
    for await (const chunk of content) {
      await file.writeFile(chunk);
      count(chunk.length);
    }
    await file.close();
    await chmod(draft, info.mode & 0o777);
    await rename(draft, target);
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error;
  }
}
