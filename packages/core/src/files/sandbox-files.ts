import * as z from "zod/mini";
import type { FileContent, Files, TransferOptions } from "../api/files.ts";
import { parseInput, unsupported } from "../api/parse-input.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import type { GuestFiles } from "../driver/guest.ts";
import { compressedArchive, entriesIn } from "./archive.ts";
import { exclusions } from "./exclusions.ts";
import { folderEntries } from "./folder-entries.ts";
import { fromHost } from "./host-error.ts";
import { list } from "./list.ts";
import type { Warn } from "./warnings.ts";

/** Under the longest string that Node can make. */
const LARGEST_BUFFERED_BYTES = 500 * 1024 * 1024;

const signal = z.optional(schemas.signal);
const readOptions = z.strictObject({ signal, offset: z.optional(schemas.count), length: z.optional(schemas.count) });
const writeOptions = z.strictObject({
  signal,
  mode: z.optional(schemas.count.check(z.maximum(0o7777, "must be permission bits, such as 0o755"))),
});
const treeOptions = z.strictObject({ signal, recursive: z.optional(schemas.flag) });
const exclude = z.optional(exclusions);
const listOptions = z.strictObject({
  ...treeOptions.shape,
  exclude,
  depth: z.optional(schemas.count.check(z.positive("must be above zero"))),
});
const archiveOptions = z.strictObject({ signal, exclude });
const downloadOptions = z.strictObject({
  signal,
  exclude,
  filter: z.optional(schemas.callback<TransferOptions["filter"]>()),
  onProgress: z.optional(schemas.callback<TransferOptions["onProgress"]>()),
});
const uploadOptions = z.strictObject({ ...downloadOptions.shape, gitignore: z.optional(schemas.flag) });
const archiveBytes = z.instanceof(Uint8Array, { error: "must be a Uint8Array, or an async iterable of them" });

const isStreamed = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === "object" && value !== null && Symbol.asyncIterator in value;
const pathOf = (value: unknown, name = "path"): string => parseInput(schemas.path, value, name);
const bytesOf = (content: FileContent): Uint8Array => (typeof content === "string" ? Buffer.from(content) : content);

export function createFiles(guest: GuestFiles, warn: Warn = () => {}): Files {
  return {
    async read(path, options = {}) {
      const { offset = 0, length, signal } = parseInput(readOptions, options, "options");
      return gather(guest.read(pathOf(path), { offset, length, onSize: checkBuffered }, signal));
    },
    async readText(path, options) {
      const bytes = await gather(
        guest.read(pathOf(path), { offset: 0, onSize: checkBuffered }, schemas.signalOf(options)),
      );
      return Buffer.from(bytes.buffer).toString();
    },
    readStream: (path, options) => streamOf(guest.read(pathOf(path), { offset: 0 }, schemas.signalOf(options))),
    async write(path, content, options = {}) {
      const { mode, signal } = parseInput(writeOptions, options, "options");
      const source = isStreamed(content)
        ? fromHost("read the content", content)
        : bytesOf(parseInput(schemas.content, content, "content"));
      await guest.write(pathOf(path), source, mode, signal);
    },
    async writeMany(files, options) {
      const entries = Object.entries(parseInput(schemas.fileMap, files, "files"));
      await guest.writeMany(
        new Map(entries.map(([path, content]) => [path, bytesOf(content)])),
        schemas.signalOf(options),
      );
    },
    stat: async (path, options) => guest.stat(pathOf(path), schemas.signalOf(options)),
    list: async (path = ".", options = {}) => list(guest, pathOf(path), parseInput(listOptions, options, "options")),
    mkdir: async (path, options) => guest.mkdir(pathOf(path), schemas.signalOf(options)),
    async remove(path, options = {}) {
      const { recursive = false, signal } = parseInput(treeOptions, options, "options");
      await guest.remove(pathOf(path), recursive, signal);
    },
    rename: async (from, to, options) =>
      guest.rename(pathOf(from, "from"), pathOf(to, "to"), schemas.signalOf(options)),
    async upload(hostPath, to, options = {}) {
      const [from, target] = [pathOf(hostPath, "hostPath"), pathOf(to, "to")];
      const { upload } = await import("./upload.ts");
      await upload(guest, from, target, parseInput(uploadOptions, options, "options"), warn);
    },
    async download(path, toHostPath, options = {}) {
      const [from, target] = [pathOf(path), pathOf(toHostPath, "toHostPath")];
      const { download } = await import("./download.ts");
      await download(guest, from, target, parseInput(downloadOptions, options, "options"), warn);
    },
    archive(path, options = {}) {
      const entries = folderEntries(guest, pathOf(path), parseInput(archiveOptions, options, "options"), warn);
      return streamOf(compressedArchive(entries));
    },
    async extract(archive, to, options) {
      const source = isStreamed(archive)
        ? fromHost("read the archive", archive)
        : [parseInput(archiveBytes, archive, "archive")];
      if (!guest.writeFolder) throw unsupported("This provider's guest cannot extract an archive. Use files.upload.");
      await guest.writeFolder(pathOf(to, "to"), entriesIn(source), schemas.signalOf(options));
    },
  };
}

function checkBuffered(bytes: number): void {
  if (bytes <= LARGEST_BUFFERED_BYTES) return;
  throw new SandboxError("LIMIT_EXCEEDED", "The file is over 500 MiB. Use readStream or download.", { effect: "none" });
}

async function gather(source: AsyncIterable<Uint8Array>): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    length += chunk.length;
    checkBuffered(length);
  }
  const whole = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

/** Fetches nothing until it is read. */
export function streamOf(source: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel() {
        await chunks.return?.();
      },
    },
    { highWaterMark: 0 },
  );
}
