// A file's name is bytes. As a string, each byte of a name that is not UTF-8 is a lone surrogate, so no two names merge.
import { isUtf8 } from "node:buffer";

const FIRST_ESCAPE = 0xdc00;
const ESCAPE = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Part by part, so that a folder has one spelling whatever is in it.
  return bytes.toString("latin1").replace(/[^/]+/g, (part) => {
    const raw = Buffer.from(part, "latin1");
    if (isUtf8(raw)) return raw.toString();
    return part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(FIRST_ESCAPE + byte.charCodeAt(0)));
  });
}

export function encodeName(name: string): Buffer {
  return Buffer.concat(
    name.split(ESCAPE).map((part, n) => (n % 2 ? Buffer.of(part.charCodeAt(0) - FIRST_ESCAPE) : Buffer.from(part))),
  );
}

export function isText(name: string): boolean {
  return !ESCAPE.test(name);
}

/** For `node:fs`. */
export function hostName(path: string): string | Buffer {
  return isText(path) ? path : encodeName(path);
}
