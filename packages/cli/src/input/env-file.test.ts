import { expect, test } from "vitest";
import { parseEnvFile, readEnvFile } from "./env-file.ts";

const parse = (content: string | Buffer) => Object.fromEntries(parseEnvFile(Buffer.from(content), { MINE: "mine" }));

const FILE = '# café\nexport A="Héllo"\n\nKEY="one\ntwo"\nB=2\n';

test.each([
  ["as it is", FILE],
  ["with a BOM", `\ufeff${FILE}`],
  ["with CRLF", FILE.replaceAll("\n", "\r\n")],
  ["with CRLF converted twice", FILE.replaceAll("\n", "\r\r\n")],
  ["with CR", FILE.replaceAll("\n", "\r")],
  ["with no last newline", FILE.trimEnd()],
  ["as UTF-16", Buffer.from(`\ufeff${FILE}`, "utf16le")],
  ["as UTF-16 with no BOM", Buffer.from(FILE, "utf16le")],
  ["as big-endian UTF-16", Buffer.from(`\ufeff${FILE}`, "utf16le").swap16()],
])("a file saved %s gives the same values", (_how, content) => {
  expect(parse(content)).toEqual({ A: "Héllo", KEY: "one\ntwo", B: "2" });
});

test.each([
  ["  A = spaced  ", "spaced"],
  ["A\u00a0=\u00a0pasted", "pasted"],
  ["A=", ""],
  ["A= # nothing", ""],
  ["A=1.5 # a comment", "1.5"],
  ['A="1.5 # no comment" # a comment', "1.5 # no comment"],
  ["A=#fff", "#fff"],
  ["A=postgres://u:p#ss@db/app?x=1", "postgres://u:p#ss@db/app?x=1"],
  ['A={"json": "it\'s"}', '{"json": "it\'s"}'],
  ["A=$HOME", "$HOME"],
  ["A=C:\\new", "C:\\new"],
  ["A='a\\nb'", "a\\nb"],
  ['A="a\\nb \\"c\\" \\\\ \\d"', 'a\nb "c" \\ \\d'],
  ['A=`it\'s "both"`', 'it\'s "both"'],
  ['A="kept \nspace"', "kept \nspace"],
  ["A=01/02/2024", "01/02/2024"],
  ["A=first\nA=last", "last"],
])("%j gives %j", (line, value) => {
  expect(parse(line)).toEqual({ A: value });
});

test("a name alone takes the caller's own value", () => {
  expect(parse("MINE\n")).toEqual({ MINE: "mine" });
});

test("an empty file has no variables", () => {
  expect(parse("")).toEqual({});
});

test.each([
  ["B: hunter2", "is not NAME=value"],
  ["MY-KEY=hunter2", "is not NAME=value"],
  ["hunter2", 'has no "="'],
  ['B="hunter2\nC=3', "never closed"],
  ["B='hunter2's'", "after its closing"],
  ["B=“hunter2”", "curly quotes"],
  ["B=hunter2é", "not UTF-8"],
])("%j is refused by its line number, without its text", (line, problem) => {
  const content = Buffer.from(`A=1\n${line}`, problem === "not UTF-8" ? "latin1" : "utf8");
  expect(() => parse(content)).toThrow(new RegExp(`^line 2 (?!.*hunter2).*${problem}`));
});

test("a file with no end is refused", async () => {
  await expect(readEnvFile("/dev/zero", {})).rejects.toThrow("/dev/zero: it is larger than 1 MiB");
});
