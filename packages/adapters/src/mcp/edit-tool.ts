import type { Files } from "@sandport/core";
import * as z from "zod/mini";
import { type AddTool, described, pathField, type Reply } from "./tool.ts";

const MOST_BYTES = 16 * 1024 * 1024;

const edit = z.strictObject({
  path: pathField(),
  old_text: described(z.string().check(z.minLength(1)), "The exact text to replace, with its white space."),
  new_text: z.string(),
  replace_all: z._default(described(z.boolean(), "Replace every match. Otherwise there must be just one."), false),
});

export function addEditTool(addTool: AddTool): void {
  let lastEdit: Promise<unknown> = Promise.resolve();

  addTool({
    name: "edit_file",
    description: "Replace a piece of text in a file in the sandbox.",
    input: edit,
    action: "change",
    call({ files }, input, signal) {
      // Clients send calls side by side, and two edits that read the same content would lose one.
      const reply = lastEdit.then(() => replace(files, input, signal));
      lastEdit = reply.catch(() => {});
      return reply;
    },
  });
}

/** One character a byte, so that bytes outside the match stay as they are in any encoding. */
const bytewise = (content: string | Uint8Array): string => Buffer.from(content).toString("latin1");

async function replace(files: Files, input: z.infer<typeof edit>, signal: AbortSignal): Promise<Reply> {
  const { path, replace_all } = input;
  const refuse = (reason: string): Reply => ({ text: `Nothing was changed: ${reason}`, isError: true });
  const content = bytewise(await files.read(path, { length: MOST_BYTES + 1, signal }));
  if (content.length > MOST_BYTES) return refuse(`${path} is over 16 MiB. Change it with run, using sed.`);

  const old = bytewise(input.old_text);
  const parts = content.split(old);
  if (parts.length === 1) {
    const remedy = content.includes(old.replaceAll("\n", "\r\n"))
      ? String.raw`Its lines end in \r\n, so end yours the same way.`
      : "Read the file, and copy the text exactly.";
    return refuse(`old_text is not in ${path}. ${remedy}`);
  }
  if (!replace_all && content.indexOf(old) !== content.lastIndexOf(old)) {
    return refuse(`old_text is in ${path} more than once. Add the lines around it, or set replace_all.`);
  }
  await files.write(path, Buffer.from(parts.join(bytewise(input.new_text)), "latin1"), { signal });
  return { text: `Replaced ${parts.length === 2 ? "1 match" : `${parts.length - 1} matches`} in ${path}` };
}
