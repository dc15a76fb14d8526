import { stripVTControlCharacters } from "node:util";

/** Names and messages can come from a sandbox, which must not get to steer the terminal. */
export function printable(text: string, keep = ""): string {
  return text.replace(/\p{Cc}/gu, (control) =>
    keep.includes(control) ? control : `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

export function table(rows: readonly (readonly string[])[]): string {
  const widthOf = (cell = ""): number => [...stripVTControlCharacters(cell)].length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0),
  );
  const pad = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(pad).join("   ").trimEnd()).join("\n");
}

/** Rounded to one unit: "45s", "14m", "3h". */
export function shortDuration(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  if (seconds < 120) return `${Math.round(seconds)}s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86_400)}d`;
}

export function ago(time: Date | undefined): string {
  return time ? `${shortDuration(Date.now() - time.getTime())} ago` : "-";
}

export function byteCount(bytes: number): string {
  if (bytes < 1024 ** 2) return `${Math.ceil(bytes / 1024)} KiB`;
  return `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Lines for `eval`, or for an `--env-file`. */
export function exportLines(variables: Readonly<Record<string, string>>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}=${shellWord(value)}`)
    .join("\n");
}

/** Breaks at spaces. A word that is longer than a line stays whole. */
export function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(String.raw`\S.{0,${Math.max(width, 20) - 1}}(?=\s|$)|\S+`, "g")) ?? [];
}
