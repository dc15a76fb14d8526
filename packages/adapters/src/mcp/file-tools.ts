import type { FileInfo } from "@sandport/core";
import * as z from "zod/mini";
import type { Limits } from "../model/limits.ts";
import { withNote } from "../model/output.ts";
import { type AddTool, described } from "./tool.ts";

const path = (): z.ZodMiniString =>
  described(z.string(), "Absolute, or relative to the folder that commands start in.");

export function addFileTools(addTool: AddTool, { maxOutputChars }: Limits): void {
  // Room for the longest character, so that every page makes progress.
  const pageBytes = Math.max(maxOutputChars, 4);

  addTool({
    name: "read_file",
    description: "Read a text file in the sandbox. A long one comes in parts.",
    input: z.strictObject({
      path: path(),
      offset: z._default(described(z.int().check(z.gte(0)), "The byte to start at."), 0),
    }),
    action: "read",
    async call({ files }, { path, offset }, signal) {
      const bytes = await files.read(path, { offset, length: pageBytes + 1, signal });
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
    input: z.strictObject({ path: path(), content: z.string() }),
    action: "change",
    async call({ files }, { path, content }, signal) {
      await files.write(path, content, { signal });
      return { text: `Wrote ${Buffer.byteLength(content)} bytes to ${path}` };
    },
  });

  addTool({
    name: "list_files",
    description: "List one folder of the sandbox: folders end in /, links in @, and files show their size.",
    input: z.strictObject({ path: z._default(path(), ".") }),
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
