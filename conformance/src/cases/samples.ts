/** Text that a careless shell, URL or label would take for something else. */
export const AWKWARD_TEXT: readonly string[] = [
  "two words",
  "it's",
  '"quoted"',
  "$HOME ${PATH} $(echo run) `echo run`",
  "*",
  "back\\slash \\n \\c \\",
  "line\nbreak\n\n",
  "-n",
  "--",
  "a;b&c|d>e<f #g",
  "%s %d 100%",
  "~",
  "!!",
  "\t\r\x01\x1b[0m\x7f",
  "héllo 世界 🙂",
];

export const AWKWARD_NAMES: readonly string[] = [
  "two words",
  'it\'s "so"',
  "$HOME `id`",
  "*",
  "back\\slash",
  "line\nbreak\n",
  "-rf",
  "-",
  " ",
  ".hidden",
  "世界🙂",
];

export const EVERY_BYTE: Buffer = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

/** A script that writes exactly these bytes. */
export const printBytes = (bytes: Uint8Array): string =>
  `printf '${[...bytes].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}'`;

/** What `seq 1 last` prints. */
export const numbers = (last: number): string => Array.from({ length: last }, (_, index) => `${index + 1}\n`).join("");

export const KiB = 1024;
export const MiB = 1024 * KiB;
