import { once } from "node:events";
import type { Job, TerminalSize } from "@sandport/core";

function screen(): NodeJS.WriteStream {
  return process.stdout.isTTY ? process.stdout : process.stderr;
}

/** 80 by 24 where there is no window, or it does not say. */
export function windowSize(): TerminalSize {
  const { columns, rows } = screen();
  return { cols: columns || 80, rows: rows || 24 };
}

/** Goes on until it is aborted. Sizes that pass while one is being sent are skipped. */
export async function followWindowSize(job: Job, startedAt: TerminalSize, signal: AbortSignal): Promise<never> {
  for (let sent = startedAt; ; ) {
    const size = windowSize();
    if (size.cols === sent.cols && size.rows === sent.rows) await once(screen(), "resize", { signal });
    else await job.resize(size, { signal });
    sent = size;
  }
}
