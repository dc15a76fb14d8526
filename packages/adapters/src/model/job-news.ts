import { stripVTControlCharacters } from "node:util";
import type { CommandEnd, Job, OutputChunk, TerminalSize } from "@sandport/core";

/** Wide, since a line that a program wraps or cuts is harder for a model to read. */
export const MODEL_TERMINAL: TerminalSize = { cols: 160, rows: 48 };

/** A read this far behind stops, and says that there is more. */
const MOST_CHARS = 4 * 1024 * 1024;
/** A page this large is a backlog, not the trickle of a running job. */
const BACKLOG_CHARS = 8 * 1024;

export interface NewsRequest {
  cursor: string | undefined;
  waitMs: number;
  /** What cuts the wait short. After input it is "end", since the first output is only the echo. */
  until: "output" | "end";
  signal?: AbortSignal;
}

/** What a job has done since a cursor. */
export interface News {
  text: string;
  cursor: string;
  end: CommandEnd | undefined;
  /** There is more to read at once. */
  behind: boolean;
  /** The text says that some of it is missing. */
  cutShown: boolean;
}

/** Reads through a backlog, so that the model gets the newest output and not the oldest. */
export async function readNews(job: Job, { cursor, waitMs, until, signal }: NewsRequest): Promise<News> {
  const deadline = Date.now() + waitMs;
  let text = "";
  let cutShown = false;
  const timeLeft = (): number => (until === "output" && text !== "" ? 0 : Math.max(deadline - Date.now(), 0));
  for (;;) {
    const page = await job.poll({ cursor, waitMs: timeLeft(), signal });
    const added = page.chunks.map(withCutNote).join("");
    cursor = page.cursor;
    text += added;
    cutShown ||= page.chunks.some((chunk) => chunk.skippedBytes > 0);
    const behind = !page.end && added.length >= BACKLOG_CHARS;
    const done = page.end || text.length >= MOST_CHARS || (!behind && timeLeft() === 0);
    if (done) return { text, cursor, end: page.end, behind, cutShown };
  }
}

function withCutNote({ text, skippedBytes }: OutputChunk): string {
  return skippedBytes > 0 ? `[${skippedBytes} bytes were cut.]\n${text}` : text;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is matched
const WINDOW_TITLE = /\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)/g;

/** A terminal's output as plain lines. Node's own function leaves a part of a title that has a space in it. */
export function terminalText(output: string): string {
  return stripVTControlCharacters(output.replace(WINDOW_TITLE, "")).replace(/\r*\n\r*|\r+/g, "\n");
}
