import { SandboxError } from "../../api/sandbox-error.ts";
import type { FileRange } from "../../driver/guest.ts";
import type { Link } from "../wire/link.ts";
import { type Frame, garbled, wordsOf } from "../wire/reply.ts";
import { FetchedBytes } from "./fetched-bytes.ts";
import { refusal } from "./refusal.ts";

interface FilePage {
  readonly data: Buffer;
  readonly size: number;
  readonly inode: string | undefined;
  readonly version: string;
}

const PAGES_AT_ONCE = 4;
/** Each page costs two forks, so those after the first are this large where a reply can be. */
const LARGE_PAGE_BYTES = 4 * 1024 * 1024;

/** Reads up to the size that the first page tells, a few pages ahead. What is appended meanwhile is left out. */
export async function* readFile(
  link: Link,
  path: string,
  { offset, length = Number.POSITIVE_INFINITY, onSize }: FileRange,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  let end = offset + length;
  const large = link.limits.replyBytes >= 2 * LARGE_PAGE_BYTES;
  const [laterBytes, pagesAtOnce] = large ? [LARGE_PAGE_BYTES, PAGES_AT_ONCE - 1] : [link.pageBytes, PAGES_AT_ONCE];
  const wanted = (at: number): number => Math.min(at === offset ? link.pageBytes : laterBytes, end - at);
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
    const bytes = wanted(at);
    const parse = (frames: Frame[]): FilePage => {
      const failure = frames.findLast((frame) => frame.type === "failed");
      if (!failure) return parseFilePage(frames, bytes);
      throw refusal(`read ${JSON.stringify(path)}`, failure.body.toString(), { effect: "none" });
    };
    const page = link
      .read({ operation: "read", args: [path, at, bytes, at === offset ? "first" : "later"], parse }, signal)
      .catch((error: unknown) => {
        throw at > offset && SandboxError.is(error, "FILE_NOT_FOUND") ? changed() : error;
      });
    page.catch(() => {});
    return page;
  };

  const fetched = new FetchedBytes();
  // The guest of 0.1.0 cannot tell growth from any other change.
  const isIntact = (): Promise<boolean> =>
    fetched.areStillIn(link, path, signal).catch((error: unknown) => {
      if (SandboxError.is(error, "UNSUPPORTED")) return false;
      throw error;
    });

  const first = await request(offset);
  onSize?.(Math.max(Math.min(end, first.size) - offset, 0));
  // Files under /proc and /sys do not know their size.
  if (first.size > 0) end = Math.min(end, first.size);
  const ahead: Promise<FilePage>[] = [];
  let requested = offset + link.pageBytes;
  let hasChanged = false;
  for (let at = offset, page = first; ; page = await (ahead.shift() as Promise<FilePage>)) {
    const short = page.data.length < wanted(at);
    const last = short || at + page.data.length >= end;
    if (page.inode !== first.inode || page.size < first.size || (short && first.size > link.pageBytes)) throw changed();
    if (page !== first || !last) fetched.add(at, page.data);
    // The first look ends a doomed read early. The last one shows that all the bytes were there at one moment.
    const isDue: boolean = hasChanged ? last : page.version !== first.version;
    hasChanged ||= isDue;
    if (isDue && !(await isIntact())) throw changed();
    at += page.data.length;
    while (!last && ahead.length < pagesAtOnce && (ahead.length === 0 || requested < Math.min(end, first.size))) {
      ahead.push(request(requested));
      requested += laterBytes;
    }
    if (page.data.length > 0) yield page.data;
    if (last) return;
  }
}

function parseFilePage(frames: Frame[], mostBytes: number): FilePage {
  const version = wordsOf(
    "version",
    frames.find((frame) => frame.type === "version"),
  );
  const data = frames.find((frame) => frame.type === "data")?.body;
  if (!data || data.length > mostBytes) throw garbled("lacks the file's bytes");
  return { data, size: version[0], inode: version[1], version: version.join(" ") };
}
