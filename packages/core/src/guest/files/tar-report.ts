import { decodeName } from "../../formats/file-name.ts";

/** What GNU's and busybox's tar say when files change under them, or are of a kind that is left out. */
const HARMLESS =
  /: (file changed as we read it|File removed before we read it|No such file or directory|Not a directory|short read|socket ignored|Exiting with failure status due to previous errors|error exit delayed from previous errors)$/;
const SHRANK = /^[^:]*: (\.\/.*): File shrank by \d+ bytes?; padding with zeros$/;
const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const KEPT_CHARACTERS = 4096;

/** Sorts what tar prints on standard error while it reads a folder. A busy folder can make that very long. */
export class TarReport {
  firstLines = "";
  /** The lines that tell of a true failure. */
  problems = "";
  readonly shrunk = new Set<string>();
  #unfinished = "";

  add(bytes: Uint8Array): void {
    const lines = (this.#unfinished + Buffer.from(bytes).toString("latin1")).split("\n");
    this.#unfinished = lines.pop()?.slice(-8 * KEPT_CHARACTERS) ?? "";
    for (const line of lines) {
      const [, name] = SHRANK.exec(line) ?? [];
      if (this.firstLines.length < KEPT_CHARACTERS) this.firstLines += `${line}\n`;
      if (name) this.shrunk.add(unescaped(name));
      else if (line && !HARMLESS.test(line) && this.problems.length < KEPT_CHARACTERS) this.problems += `${line}\n`;
    }
  }
}

function unescaped(name: string): string {
  const bytes = name.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
  return decodeName(Buffer.from(bytes, "latin1"));
}
