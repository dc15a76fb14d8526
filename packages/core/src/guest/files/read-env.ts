import { SandboxError } from "../../api/sandbox-error.ts";
import type { GuestFiles } from "../../driver/guest.ts";
import type { Addressee } from "../wire/script.ts";

/** A line as `environmentLines` writes it. A quoted value may span lines. */
const SETTING = /\n*sp_set (\w+) (?:([^'\s]+)|'([^']*(?:'\\''[^']*)*)')\n/gy;

/** The sandbox's `env`. It is read as a file, since that is paged and every release's guest can do it. */
export async function readEnv(
  { sandboxId, folder, generation }: Addressee,
  files: GuestFiles,
  signal: AbortSignal | undefined,
): Promise<Record<string, string>> {
  const readIn = async (parent: string): Promise<string> => {
    const chunks: Uint8Array[] = [];
    const path = `${parent}/${folder}/${generation}/environment`;
    for await (const chunk of files.read(path, { offset: 0 }, signal)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  };
  const text = await readIn("/var/tmp").catch((error: unknown) => {
    if (SandboxError.is(error, "FILE_NOT_FOUND") || SandboxError.is(error, "GUEST_REFUSED")) return readIn("/tmp");
    throw error;
  });
  const settings = [...text.matchAll(SETTING)];
  if (text.slice(settings.reduce((length, [line]) => length + line.length, 0)).trim() !== "") {
    const message = `The record of sandbox ${sandboxId}'s env is damaged. Use files.archive and files.extract instead.`;
    throw new SandboxError("GUEST_REFUSED", message, { effect: "none", sandboxId });
  }
  return Object.fromEntries(
    settings.map(([, name, bare, quoted = ""]) => [name, bare ?? quoted.replaceAll("'\\''", "'")]),
  );
}
