import { access, chmod, constants, mkdir, open, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { randomId } from "../random-id.ts";
import { Refusal } from "../refusal.ts";

const LARGEST_TRANSFER = 32 * 1024 * 1024;

function checkSize(bytes: number): void {
  if (bytes > LARGEST_TRANSFER) throw new Refusal("REQUEST_INVALID", "One call carries at most 32 MiB of a file.");
}

/** `version` changes with the file, so that a reader of several pages can tell a mixture. */
export async function readPage(
  path: string,
  range: { offset?: number | null | undefined; length?: number | null | undefined },
): Promise<{ contentsBase64: string; totalBytes: number; version: string }> {
  // Opening a named pipe would otherwise wait for a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const before = await file.stat();
    if (before.isDirectory()) throw new Refusal("PATH_REFUSED", "EISDIR: the path is a directory.");
    if (!before.isFile()) throw new Refusal("PATH_REFUSED", "EINVAL: the path is not a regular file.");
    const offset = range.offset ?? 0;
    const length = Math.max(0, Math.min(range.length ?? before.size, before.size - offset));
    checkSize(length);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset);
    const { ino, size, ctimeNs } = await file.stat({ bigint: true });
    return {
      contentsBase64: buffer.toString("base64", 0, bytesRead),
      totalBytes: Number(size),
      version: `${ino}-${size}-${ctimeNs}`,
    };
  } finally {
    await file.close();
  }
}

/** All or nothing, keeping the mode of a file that it replaces. */
export async function writeWhole(path: string, contents: Buffer): Promise<void> {
  checkSize(contents.length);
  const replaced = await stat(path).catch(() => undefined);
  if (replaced?.isDirectory()) throw new Refusal("PATH_REFUSED", "EISDIR: the path is a directory.");
  if (replaced) await access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.sandport-${randomId()}`);
  try {
    await writeFile(draft, contents);
    if (replaced) await chmod(draft, replaced.mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
