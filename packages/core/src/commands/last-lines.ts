import { START } from "../formats/cursor.ts";
import type { CommandHost } from "./host.ts";
import { LineSplitter } from "./lines.ts";

/** The newest lines that a job has written so far, both streams together. */
export async function lastLines(
  host: CommandHost,
  jobId: string,
  count: number,
  signal?: AbortSignal,
): Promise<string[]> {
  const { pieces } = await host.guest.jobs.read(
    jobId,
    START,
    { waitMs: 0, until: "end", newestBytes: 16 * 1024 },
    signal,
  );
  const splitter = new LineSplitter();
  const lines = [...pieces.flatMap((piece) => [...splitter.add(piece)]), ...splitter.unfinished()];
  const [stdout = [], stderr = []] = ["stdout", "stderr"].map((type) => lines.filter((line) => line.type === type));
  // Their order across streams is not known, so neither may crowd out the other.
  const errors = stderr.slice(-Math.max(count - stdout.length, Math.ceil(count / 2)));
  return [...stdout, ...errors].slice(-count).map((line) => line.text);
}
