import { posix } from "node:path";
import { type Files, SandboxError } from "@sandport/core";
import type { Experimental_SandboxSession as Session } from "ai";
import { nullIfMissing, warnIfUnknown } from "../model/failures.ts";
import type { KeepAlive } from "../sandbox/keep-alive.ts";

type FileMethods = Omit<Session, "description" | "run" | "spawn">;

export function fileMethods(files: Files, keepAlive: KeepAlive): FileMethods {
  const found = <T>(call: Promise<T>): Promise<T | null> => keepAlive.during(nullIfMissing(call));
  const write = (path: string, content: Parameters<Files["write"]>[1], signal?: AbortSignal): Promise<void> =>
    keepAlive.during(warnIfUnknown("change", files.write(path, content, { signal })));

  return {
    readFile: ({ path, abortSignal: signal }) => found(opened(files.readStream(path, { signal }), keepAlive)),
    readBinaryFile: ({ path, abortSignal: signal }) => found(files.read(path, { signal })),
    async readTextFile({ path, encoding, startLine, endLine, abortSignal: signal }) {
      const known = knownEncoding(encoding);
      const bytes = await found(files.read(path, { signal }));
      return bytes && lineRange(Buffer.from(bytes).toString(known), startLine, endLine);
    },
    writeFile: ({ path, content, abortSignal }) => write(path, content, abortSignal),
    writeBinaryFile: ({ path, content, abortSignal }) => write(path, content, abortSignal),
    writeTextFile: async ({ path, content, encoding, abortSignal }) =>
      write(path, Buffer.from(content, knownEncoding(encoding)), abortSignal),
    async stat({ path, abortSignal: signal }) {
      const info = await keepAlive.during(files.stat(path, { signal }));
      return info ? { type: info.type === "symlink" ? "other" : info.type, size: info.size } : null;
    },
    async listDirectory({ path, abortSignal: signal }) {
      const entries = await found(files.list(path, { signal }));
      return entries?.map(({ name, type }) => ({ name, type })) ?? null;
    },
    async deleteFile({ path, abortSignal: signal }) {
      if (await isFolder(files, path, signal)) {
        const message = `${path} is a folder, and deleteFile deletes only files.`;
        throw new SandboxError("GUEST_REFUSED", message, { effect: "none", errno: "EISDIR" });
      }
      return (await found(warnIfUnknown("change", files.remove(path, { signal })))) !== null;
    },
  };
}

/** Reads the first chunk, since only that shows whether the file is there. */
async function opened(stream: ReadableStream<Uint8Array>, keepAlive: KeepAlive): Promise<ReadableStream<Uint8Array>> {
  const reader = stream.getReader();
  let pending: ReturnType<typeof reader.read> | undefined = reader.read();
  await pending;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await keepAlive.during(pending ?? reader.read());
      pending = undefined;
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

/** A link to a folder is no folder here, and only a listing tells the two apart. */
async function isFolder(files: Files, path: string, signal: AbortSignal | undefined): Promise<boolean> {
  if ((await files.stat(path, { signal }))?.type !== "directory") return false;
  const siblings = await files.list(posix.dirname(path), { signal });
  return !siblings.some(({ name, type }) => name === posix.basename(path) && type === "symlink");
}

function knownEncoding(encoding = "utf-8"): BufferEncoding {
  if (Buffer.isEncoding(encoding)) return encoding;
  const message = `The encoding "${encoding}" is not supported. Use utf-8, utf-16le or latin1, or work with bytes.`;
  throw new SandboxError("UNSUPPORTED", message, { effect: "none" });
}

function lineRange(text: string, startLine: number | undefined, endLine: number | undefined): string {
  if (startLine === undefined && endLine === undefined) return text;
  const lines = text.split(/(?<=\n)/).slice(Math.max(startLine ?? 1, 1) - 1, endLine && Math.max(endLine, 0));
  return lines.join("").replace(/\r?\n$/, "");
}
