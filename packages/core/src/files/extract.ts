import { amend, SandboxError } from "../errors/sandbox-error.ts";
import type { TransferOptions } from "./files.ts";
import { progressOf } from "./progress.ts";
import { hostileArchive, TargetFolder } from "./target-folder.ts";

/** Unpacks a tar that the sandbox made, and so may be hostile. */
export async function extract(
  archive: AsyncIterable<Uint8Array>,
  target: string,
  options: TransferOptions,
): Promise<void> {
  const { Parser } = await import("tar");
  const folder = new TargetFolder(target, options.filter);
  const count = progressOf(options);
  let failure: unknown;
  let complete = false;
  const guarded =
    <A extends unknown[]>(step: (...args: A) => void) =>
    (...args: A): void => {
      try {
        if (failure === undefined) step(...args);
      } catch (error) {
        failure = error;
      }
    };
  // Every step is synchronous, so the parser never buffers more than the chunk that it was given.
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on("error", (error: Error) => {
    failure ??= hostileArchive(error.message);
  });
  parser.on("eof", () => {
    complete = true;
  });
  parser.on("entry", (entry) => {
    guarded(() => folder.begin(entry))();
    entry.on(
      "data",
      guarded((chunk: Buffer) => folder.append(chunk) && count(chunk.length)),
    );
    entry.on(
      "end",
      guarded(() => folder.finish()),
    );
  });
  try {
    let first = true;
    for await (const chunk of archive) {
      // The parser would inflate it, without bound.
      if (first && chunk[0] === 0x1f) throw hostileArchive("it is compressed");
      first = false;
      parser.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
      if (failure !== undefined) throw failure;
      if (complete) break;
    }
    if (!complete) throw hostileArchive("it was cut short");
    folder.applyFolderModes();
  } catch (error) {
    throw SandboxError.is(error) && folder.touched ? amend(error, { effect: "unknown" }) : error;
  } finally {
    folder.abandon();
  }
}
