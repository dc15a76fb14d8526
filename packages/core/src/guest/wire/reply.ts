import { gunzipSync } from "node:zlib";
import { SandboxError } from "../../api/sandbox-error.ts";
import { type FrameType, frameWords, type WordsOf } from "../protocol.ts";

/** A line of words, and the bytes up to the next frame. */
export interface Frame<T extends string = string> {
  readonly type: T;
  readonly words: readonly string[];
  readonly body: Buffer;
}

const LONGEST_HEADER_BYTES = 8192;
const MOST_FRAMES = 4096;

export function garbled(problem: string): SandboxError {
  return new SandboxError("UNEXPECTED_RESPONSE", `The guest's reply ${problem}.`, {
    effect: "unknown",
    retryable: true,
  });
}

/** Only a reply that reaches its last frame is one. What comes before the first is a login shell's chatter. */
export function parseFrames(reply: Buffer, nonce: string): Frame[] {
  const marker = Buffer.from(`\x1e${nonce} `);
  const frames: Frame[] = [];
  for (let at = reply.indexOf(marker); at >= 0; ) {
    if (frames.length >= MOST_FRAMES) throw garbled("has too many frames");
    const start = at + marker.length;
    at = reply.indexOf(marker, start);
    const frame = reply.subarray(start, at < 0 ? undefined : at);
    const headerEnd = frame.subarray(0, LONGEST_HEADER_BYTES).indexOf(0x0a);
    if (headerEnd < 0) throw garbled("has a frame that does not decode");
    const [type = "", ...words] = frame.toString("latin1", 0, headerEnd).split(" ");
    if (type === "finished") return frames;
    frames.push({ type, words, body: frame.subarray(headerEnd + 1) });
  }
  throw garbled("was cut short");
}

/** Makes a script's output printable. gzip also gives it a checksum, where a terminal or a relay could rewrite it. */
export function armour(script: string, nonce: string): string {
  return `printf '%s<' ${nonce}; { ${script}\n} | { gzip -1 || python3 -I -m gzip; } 2>/dev/null | base64; printf '>%s\\n' ${nonce}`;
}

export function unarmour(reply: Buffer, nonce: string, maxBytes: number): Buffer {
  const start = reply.indexOf(`${nonce}<`);
  const end = reply.indexOf(`>${nonce}`, start + 1);
  if (start < 0 || end < 0) throw garbled("was cut short");
  const text = reply.toString("latin1", start + nonce.length + 1, end);
  if (/[^A-Za-z0-9+/=\r\n]/.test(text)) throw garbled("does not decode");
  try {
    return gunzipSync(Buffer.from(text, "base64"), { maxOutputLength: maxBytes });
  } catch {
    throw garbled("does not decode");
  }
}

/** The words of a frame that has to be of this type. */
export function wordsOf<T extends FrameType>(type: T, frame: Frame | undefined): WordsOf<T> {
  const result = frame?.type === type ? frameWords[type].safeParse(frame.words) : undefined;
  if (!result?.success) throw garbled(`lacks a valid "${type}" frame`);
  return result.data as WordsOf<T>;
}
