import { createReadStream } from "node:fs";

const MAX_BYTES = 1024 * 1024;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", '"': '"', "\\": "\\", $: "$" };
const ASSIGNMENT = /^\s*(?:export\s+)?([A-Za-z_]\w*)\s*(?:=(.*)|\s#.*)?$/s;

type Variables = Map<string, string>;

export async function readEnvFile(path: string, host: NodeJS.ProcessEnv): Promise<Variables> {
  try {
    // A stream, since the path may be a pipe, as in `--dotenv <(vault ...)`.
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error("it is larger than 1 MiB. Copy large data in as a file.");
      chunks.push(chunk);
    }
    return parseEnvFile(Buffer.concat(chunks), host);
  } catch (error) {
    throw new Error(`Cannot read variables from ${path}: ${error instanceof Error ? error.message : error}`, {
      cause: error,
    });
  }
}

/**
 * The usual parsers skip a line that they cannot read, and the variable is then silently missing. This one stops.
 * A message gives the line's number and never its text, which may be a secret.
 */
export function parseEnvFile(bytes: Uint8Array, host: NodeJS.ProcessEnv): Variables {
  const variables: Variables = new Map();
  const lines = decode(bytes)
    .split(/\r{0,2}\n|\r/)
    .entries();
  for (const [index, line] of lines) {
    if (/^\s*(#|$)/.test(line)) continue;
    const fail = (problem: string): never => {
      throw new Error(`line ${index + 1} ${problem}`);
    };
    const [, name, rest] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined) {
      return fail('is not NAME=value. A name has letters, digits and "_", and a comment starts with "#".');
    }
    const value = rest === undefined ? host[name] : readValue(rest, lines, fail);
    variables.set(name, value ?? fail('has no "=", and names no variable that is set here. Write NAME=value.'));
  }
  return variables;
}

/** A quoted value takes as many of the following lines as it needs. */
function readValue(rest: string, lines: Iterator<[number, string]>, fail: (problem: string) => never): string {
  let text = rest.trimStart();
  const quote = text[0];
  if (/^(“.*”|‘.*’)\s*$/.test(text)) fail("has curly quotes around its value. Use straight ones.");
  if (quote !== '"' && quote !== "'" && quote !== "`") return rest.replace(/\s#.*/s, "").trim();

  const body = quote === '"' ? /^((?:[^"\\]|\\.)*)"(.*)$/s : new RegExp(`^([^${quote}]*)${quote}(.*)$`, "s");
  const parts: string[] = [];
  text = text.slice(1);
  for (;;) {
    const [, last, after = ""] = body.exec(text) ?? [];
    if (last !== undefined) {
      if (!/^\s*(#.*)?$/s.test(after)) fail(`has text after its closing ${quote}. Put the whole value in quotes.`);
      const value = [...parts, last].join("\n");
      return quote === '"' ? value.replace(/\\(.)/g, (whole, letter: string) => ESCAPES[letter] ?? whole) : value;
    }
    parts.push(text);
    const next = lines.next();
    if (next.done) return fail(`opens a ${quote} that is never closed.`);
    text = next.value[1];
  }
}

/** Windows PowerShell and Notepad write UTF-16. */
function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || first === 0;
  const encoding = littleEndian ? "utf-16le" : bigEndian ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lenient = new TextDecoder(encoding).decode(bytes);
    const line = lenient.slice(0, lenient.indexOf("\ufffd")).split("\n").length;
    throw new Error(`line ${line} is not UTF-8 text. Save the file as UTF-8.`);
  }
}
