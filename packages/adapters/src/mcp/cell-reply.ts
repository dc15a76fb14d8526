import type { CellResult, Display } from "@sandport/code";
import { GAP_NOTE, keepEnd, withNote } from "../model/output.ts";
import { IMAGE_TYPES, type Image, imageTypeOf, MOST_IMAGE_BYTES } from "./images.ts";
import type { Reply } from "./tool.ts";

const MOST_IMAGES = 10;

/** A cell as a model reads it: output, then what it displayed, then what went wrong. */
export function cellReply(cell: CellResult, maxOutputChars: number): Reply {
  const displays = [...cell.displays, ...(cell.value ? [cell.value] : [])];
  const drawn = displays.map(imageOf);
  const texts = displays.filter((_, index) => !drawn[index]).map(textOf);
  const { images, leftOut } = fitting(drawn.filter((image) => image !== undefined));
  const output = lines([cell.stdout, cell.stderr, ...texts, ...errorLines(cell)]);
  const text = lines([
    keepEnd(output, maxOutputChars, cell.truncated),
    cell.truncated && GAP_NOTE,
    images.length > 0 && `[Images shown: ${images.length}.]`,
    leftOut > 0 && `[Images left out: ${leftOut}. A reply holds ${MOST_IMAGES}, and 3 MiB in all.]`,
    cell.stateLost && "[The interpreter has ended. The next call starts with no variables.]",
  ]);
  return { text: text || "[No output.]", images, isError: cell.status !== "ok" };
}

function lines(parts: (string | false)[]): string {
  return parts.reduce((text: string, part) => withNote(text, part || undefined), "");
}

/** Code can call anything an image, and a model's API refuses the whole conversation over one that is not. */
function imageOf(display: Display): Image | undefined {
  const claimed = IMAGE_TYPES.map((type) => display[type]).find((data) => data !== undefined);
  const bytes = Buffer.from(claimed ?? "", "base64");
  const mimeType = imageTypeOf(bytes);
  return mimeType === undefined ? undefined : { mimeType, data: bytes.toString("base64") };
}

function textOf(display: Display): string {
  return display["text/markdown"] ?? display["text/plain"] ?? `[Not shown: ${Object.keys(display).join(", ")}.]`;
}

function fitting(all: Image[]): { images: Image[]; leftOut: number } {
  const images: Image[] = [];
  let room = MOST_IMAGE_BYTES;
  for (const image of all) {
    const bytes = Buffer.byteLength(image.data, "base64");
    if (bytes > room || images.length === MOST_IMAGES) continue;
    images.push(image);
    room -= bytes;
  }
  return { images, leftOut: all.length - images.length };
}

/** An exception's traceback ends with its message. That of a timeout shows only where the cell was. */
function errorLines({ status, error }: CellResult): string[] {
  if (!error) return [];
  if (status === "error") return [error.traceback || `${error.name}: ${error.message}`];
  return [error.traceback, `[${error.message}]`];
}
