import type { FileInfo, Files } from "@sandport/core";
import * as z from "zod/mini";
import type { Limits } from "../model/limits.ts";
import { withNote } from "../model/output.ts";
import { imageTypeOf, MOST_IMAGE_BYTES, SIGNATURE_BYTES } from "./images.ts";
import { type AddTool, described, pathField, type Reply } from "./tool.ts";

export function addFileTools(addTool: AddTool, { maxOutputChars }: Limits): void {
  // Room for the longest character, so that every page makes progress.
  const pageBytes = Math.max(maxOutputChars, 4);

  addTool({
    name: "read_file",
    description:
      "Read a text file in the sandbox, or look at a PNG, JPEG, GIF or WebP image. Long text comes in parts.",
    input: z.strictObject({
      path: pathField(),
      offset: z._default(described(z.int().check(z.gte(0)), "The byte to start at."), 0),
    }),
    action: "read",
    async call({ files }, { path, offset }, signal) {
      const bytes = await files.read(path, { offset, length: Math.max(pageBytes + 1, SIGNATURE_BYTES), signal });
      const mimeType = offset === 0 ? imageTypeOf(bytes) : undefined;
      if (mimeType) return readImage(files, path, mimeType, signal);
      if (bytes.includes(0)) {
        return { text: `${path} is not a text file. Look at it with run, using od or base64.`, isError: true };
      }
      const page = bytes.subarray(0, characterStart(bytes, pageBytes));
      const text = Buffer.from(page).toString();
      if (page.length === bytes.length) return { text };
      return { text: withNote(text, `[The file goes on. Read the rest with offset ${offset + page.length}.]`) };
    },
  });

  addTool({
    name: "write_file",
    description: "Write a text file in the sandbox, replacing any that is there. Missing folders are made.",
    input: z.strictObject({ path: pathField(), content: z.string() }),
    action: "change",
    async call({ files }, { path, content }, signal) {
      await files.write(path, content, { signal });
      return { text: `Wrote ${Buffer.byteLength(content)} bytes to ${path}` };
    },
  });

  addTool({
    name: "list_files",
    description: "List one folder of the sandbox: folders end in /, links in @, and files show their size.",
    input: z.strictObject({ path: z._default(pathField(), ".") }),
    action: "read",
    async call({ files }, { path }, signal) {
      const lines = (await files.list(path, { signal })).map(listingLine).sort();
      let room = maxOutputChars;
      const shown = lines.filter((line) => {
        room -= line.length + 1;
        return room >= 0;
      });
      const cut = lines.length - shown.length;
      const note = cut > 0 ? `[${cut} more entries were cut. Use run with find to narrow them down.]` : undefined;
      return { text: withNote(shown.join("\n"), note) || "[The folder is empty.]" };
    },
  });
}

async function readImage(files: Files, path: string, mimeType: string, signal: AbortSignal): Promise<Reply> {
  const bytes = await files.read(path, { length: MOST_IMAGE_BYTES + 1, signal });
  if (bytes.length > MOST_IMAGE_BYTES) {
    return { text: `${path} is an image of over 3 MiB. Make a smaller copy, and read that.`, isError: true };
  }
  const data = Buffer.from(bytes).toString("base64");
  return { text: `${path} (${mimeType}, ${bytes.length} bytes)`, images: [{ mimeType, data }] };
}

/** Steps back from `index` to the first byte of a UTF-8 character. */
function characterStart(bytes: Uint8Array, index: number): number {
  let start = index;
  while (start > index - 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}

function listingLine({ name, type, size }: FileInfo): string {
  if (type === "directory") return `${name}/`;
  return type === "symlink" ? `${name}@` : `${name} (${size} bytes)`;
}
