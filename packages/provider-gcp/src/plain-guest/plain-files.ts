import { SandboxError } from "@sandport/core";
import { amend, asSandboxError, type ByteSource, type GuestFiles } from "@sandport/core/internal";
import { beyondProtocol, type Session, type Signal } from "./session.ts";

/** Encoded twice, these make a reply of 1.6 MB and a request of 1 MB. */
const READ_BYTES = 900_000;
const WRITE_BYTES = 540 * 1024;

export function plainFiles(session: Session): GuestFiles {
  const { agent } = session;

  async function write(path: string, content: Buffer, signal: Signal): Promise<void> {
    const target = await session.agentPath(path, signal);
    await session.write("write", (attempt) => agent.writeFile(target, content, attempt), signal);
  }

  const refuse = (method: string) => (): never => {
    throw beyondProtocol(`files.${method}`, "Read and write single files, run a program that does it");
  };
  const reject = (method: string) => async (): Promise<never> => refuse(method)();

  return {
    async *read(path, { offset, length = Number.POSITIVE_INFINITY }, signal) {
      const source = await session.agentPath(path, signal);
      const end = offset + length;
      let version: string | undefined;
      for (let at = offset; ; ) {
        const wanted = Math.min(READ_BYTES, end - at);
        const page = await session.read("read", (attempt) => agent.readFile(source, at, wanted, attempt), signal);
        const { contentsBase64: bytes, totalBytes } = page;
        // An agent from before paging ignores the range and gives the whole file.
        if (typeof totalBytes !== "number") return yield bytes.subarray(offset, end);
        version ??= JSON.stringify([page.version, totalBytes]);
        const isLast = at + bytes.length >= Math.min(end, totalBytes);
        if (version !== JSON.stringify([page.version, totalBytes]) || (bytes.length === 0 && !isLast)) {
          throw new SandboxError("CONFLICT", `${path} changed while it was being read.`, {
            effect: "none",
            retryable: true,
          });
        }
        yield bytes;
        if (isLast) return;
        at += bytes.length;
      }
    },
    async write(path, content, mode, signal) {
      if (mode !== undefined) throw beyondProtocol("a file's mode", "Call files.write without one");
      await write(path, await collect(content), signal);
    },
    async writeMany(files, signal) {
      const checked = await Promise.all([...files].map(async ([path, bytes]) => [path, await collect(bytes)] as const));
      for (const [index, [path, content]] of checked.entries()) {
        await write(path, content, signal).catch((error: unknown) => {
          const failure = asSandboxError(error);
          throw index > 0 && failure.effect === "none" ? amend(failure, { effect: "applied" }) : failure;
        });
      }
    },
    stat: reject("stat"),
    list: reject("list"),
    mkdir: reject("mkdir"),
    remove: reject("remove"),
    rename: reject("rename"),
    unpack: reject("upload"),
    pack: refuse("download"),
  };
}

async function collect(content: ByteSource): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    bytes += chunk.length;
    if (bytes > WRITE_BYTES) {
      const message = 'gcp:plain-agent writes files of at most 540 KiB. Split the file, or use runtime "agent".';
      throw new SandboxError("LIMIT_EXCEEDED", message, { effect: "none" });
    }
    chunks.push(Buffer.from(chunk));
  }
  return Buffer.concat(chunks);
}
