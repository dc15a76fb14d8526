import * as z from "zod/mini";
import { SandboxError } from "../../errors/sandbox-error.ts";
import type { Link } from "../wire/link.ts";
import { type Frame, garbled, parseWords, wholeNumber } from "../wire/reply.ts";
import { refusal } from "./refusal.ts";

interface FilePage {
  readonly data: Buffer;
  readonly size: number;
  readonly version: string;
}

const PAGES_AT_ONCE = 4;
const versionWords = z.tuple([wholeNumber], z.string());

/** Reads ahead by a few pages, once the first has told the size. */
export async function* readFile(
  link: Link,
  path: string,
  { offset, length = Number.POSITIVE_INFINITY }: { offset: number; length?: number | undefined },
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  const end = offset + length;
  const wanted = (at: number): number => Math.min(link.pageBytes, end - at);
  const changed = (): SandboxError =>
    new SandboxError(
      "CONFLICT",
      `${JSON.stringify(path)} changed while it was read. Read it again, or copy it first.`,
      {
        effect: "none",
        retryable: true,
        sandboxId: link.sandboxId,
      },
    );
  const request = (at: number): Promise<FilePage> => {
    const parse = (frames: Frame[]): FilePage => {
      const failure = frames.findLast((frame) => frame.type === "failed");
      if (!failure) return parseFilePage(frames, wanted(at));
      throw refusal(`read ${JSON.stringify(path)}`, failure.body.toString(), { effect: "none" });
    };
    const page = link
      .read({ operation: "read", args: [path, at, wanted(at), at === offset ? "first" : "later"], parse }, signal)
      .catch((error: unknown) => {
        throw at > offset && SandboxError.is(error, "FILE_NOT_FOUND") ? changed() : error;
      });
    page.catch(() => {});
    return page;
  };

  const first = await request(offset);
  const ahead: Promise<FilePage>[] = [];
  let requested = offset + link.pageBytes;
  for (let at = offset, page = first; ; page = await (ahead.shift() as Promise<FilePage>)) {
    if (page.version !== first.version) throw changed();
    const short = page.data.length < wanted(at);
    at += page.data.length;
    // Files under /proc and /sys do not know their size.
    const last = short || at >= end || (first.size > 0 && at >= first.size);
    if (short && at < first.size && first.size > link.pageBytes) throw changed();
    while (!last && ahead.length < PAGES_AT_ONCE && (ahead.length === 0 || requested < Math.min(end, first.size))) {
      ahead.push(request(requested));
      requested += link.pageBytes;
    }
    if (page.data.length > 0) yield page.data;
    if (last) return;
  }
}

function parseFilePage(frames: Frame[], mostBytes: number): FilePage {
  const version = parseWords(
    versionWords,
    frames.find((frame) => frame.type === "version"),
    "version",
  );
  const data = frames.find((frame) => frame.type === "data")?.body;
  if (!data || data.length > mostBytes) throw garbled("lacks the file's bytes");
  return { data, size: version[0], version: version.join(" ") };
}
