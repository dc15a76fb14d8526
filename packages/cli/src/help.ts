/** The end of a command's `--help`. */
export function examples(...commandLines: string[]): string {
  return `\nExamples:\n${commandLines.map((line) => `  $ sandport ${line}`).join("\n")}`;
}
