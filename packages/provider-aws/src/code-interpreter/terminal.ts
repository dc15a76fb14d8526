import { randomBytes } from "node:crypto";

/** Whether the terminal caps its output is not documented, so anything longer goes through a file. */
const LONGEST_SHOWN_REPLY = 60_000;
/** No call lasts this long, so such a file was left by a caller that has gone. */
const REMOVE_ABANDONED = "find . -maxdepth 1 -name '.sandport-transfer-*' -mmin +15 -delete";

export type Shown = { reply: string } | { replyFileBytes: number };

/** One script's trip through a terminal that merges the streams, rewrites line ends and may cut the output short. */
export class TerminalCall {
  readonly #marker = randomBytes(8).toString("hex");
  readonly inputFile = `.sandport-transfer-${this.#marker}.in`;
  readonly replyFile = `.sandport-transfer-${this.#marker}.out`;

  /** Without its input file the script does not run: a duplicate of the call must not go on with empty input. */
  command(script: string, { hasInput, litter }: { hasInput: boolean; litter: readonly string[] }): string {
    return [
      `sandport_script() {\n:\n${script}\n}`,
      "exec </dev/null 2>/dev/null",
      ...(hasInput ? [`exec <${this.inputFile} || exit`] : []),
      ...(hasInput || litter.length > 0 ? [`rm -f ${[this.inputFile, ...litter].join(" ")}`] : []),
      "reply=$(sandport_script; echo .)",
      "reply=${reply%.}",
      `if [ "\${#reply}" -gt ${LONGEST_SHOWN_REPLY} ] && { ${REMOVE_ABANDONED}; printf %s "$reply" >${this.replyFile}; }`,
      `then printf '${this.#marker} filed %s\\n${this.#marker}' "\${#reply}"`,
      `else printf '${this.#marker} shown %s\\n%s${this.#marker}' "\${#reply}" "$reply"`,
      "fi",
    ].join("\n");
  }

  /** Undefined unless the output is whole. */
  parse(output: string): Shown | undefined {
    const [, between = "", after] = output.replaceAll("\r\n", "\n").split(this.#marker);
    const header = /^ (filed|shown) (\d+)\n/.exec(between);
    if (!header || after === undefined) return undefined;
    const reply = between.slice(header[0].length);
    if (header[1] === "filed") return { replyFileBytes: Number(header[2]) };
    return reply.length === Number(header[2]) ? { reply } : undefined;
  }
}
