import * as z from "zod/mini";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { GuestFiles } from "../guest/guest.ts";
import { parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import { download } from "./download.ts";
import type { FileContent, Files, TransferOptions } from "./files.ts";
import { fromHost } from "./host-error.ts";
import { upload } from "./upload.ts";

/** Under the longest string that Node can make. */
const LARGEST_BUFFERED_BYTES = 500 * 1024 * 1024;

const signal = z.optional(schemas.signal);
const readOptions = z.strictObject({ signal, offset: z.optional(schemas.count), length: z.optional(schemas.count) });
const writeOptions = z.strictObject({
  signal,
  mode: z.optional(schemas.count.check(z.maximum(0o7777, "must be permission bits, such as 0o755"))),
});
const treeOptions = z.strictObject({ signal, recursive: z.optional(schemas.flag) });
const transferOptions = z.strictObject({
  signal,
  filter: z.optional(schemas.callback<TransferOptions["filter"]>()),
  onProgress: z.optional(schemas.callback<TransferOptions["onProgress"]>()),
});

const pathOf = (value: unknown, name = "path"): string => parseInput(schemas.path, value, name);
const bytesOf = (content: FileContent): Uint8Array => (typeof content === "string" ? Buffer.from(content) : content);

export function createFiles(guest: GuestFiles): Files {
  return {
    async read(path, options = {}) {
      const { offset = 0, length, signal } = parseInput(readOptions, options, "options");
      return gather(guest.read(pathOf(path), { offset, length }, signal));
    },
    async readText(path, options) {
      const bytes = await gather(guest.read(pathOf(path), { offset: 0 }, schemas.signalOf(options)));
      return Buffer.from(bytes.buffer).toString();
    },
    readStream: (path, options) => streamOf(guest.read(pathOf(path), { offset: 0 }, schemas.signalOf(options))),
    async write(path, content, options = {}) {
      const { mode, signal } = parseInput(writeOptions, options, "options");
      const streamed = typeof content === "object" && content !== null && Symbol.asyncIterator in content;
      const source = streamed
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
    async list(path = ".", options = {}) {
      const { recursive = false, signal } = parseInput(treeOptions, options, "options");
      return guest.list(pathOf(path), recursive, signal);
    },
    mkdir: async (path, options) => guest.mkdir(pathOf(path), schemas.signalOf(options)),
    async remove(path, options = {}) {
      const { recursive = false, signal } = parseInput(treeOptions, options, "options");
      await guest.remove(pathOf(path), recursive, signal);
    },
    rename: async (from, to, options) =>
      guest.rename(pathOf(from, "from"), pathOf(to, "to"), schemas.signalOf(options)),
    upload: async (hostPath, to, options = {}) =>
      upload(guest, pathOf(hostPath, "hostPath"), pathOf(to, "to"), parseInput(transferOptions, options, "options")),
    download: async (path, toHostPath, options = {}) =>
      download(guest, pathOf(path), pathOf(toHostPath, "toHostPath"), parseInput(transferOptions, options, "options")),
  };
}

async function gather(source: AsyncIterable<Uint8Array>): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > LARGEST_BUFFERED_BYTES) {
      throw new SandboxError("LIMIT_EXCEEDED", "The file is over 500 MiB. Use readStream or download.", {
        effect: "none",
      });
    }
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
function streamOf(source: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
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
