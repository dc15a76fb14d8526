import type { CommandEnd } from "../../api/command.ts";
import { abortedError, type SandboxError } from "../../api/sandbox-error.ts";
import { acrossPauses } from "../../delivery/run-once.ts";
import type { OutputPage, ReadPlan } from "../../driver/guest.ts";
import { newJobId, sealWord } from "../../formats/job-id.ts";
import type { FileAction } from "../jobs/file-job.ts";
import type { JobReader } from "../jobs/reader.ts";
import { fileSpec, type GuestSpec } from "../jobs/spec.ts";
import { startJob } from "../jobs/start.ts";
import type { Link } from "../wire/link.ts";
import { hundredths } from "../wire/quote.ts";
import { asRead } from "./as-read.ts";

export type PacedJob = FileAction & {
  onStderr(bytes: Uint8Array): void;
  /** Throws unless the output is whole. */
  onEnd(end: CommandEnd): void;
  /** The error for output that the sandbox had no room for. */
  noRoom(): SandboxError;
};

/** A short job ends within its start, and a long one is not kept waiting for its reader. */
const FIRST_PLAN: ReadPlan = { waitMs: 100, until: "end", paces: true };
const LATER_PLAN: ReadPlan = { waitMs: Number.POSITIVE_INFINITY, until: "output", paces: true };

/** The output of a file job that only looks. The job waits for its reader, and is ended if the reader goes. */
export async function* pacedOutput(
  link: Link,
  reader: JobReader,
  job: PacedJob,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  const jobId = newJobId();
  const { abandonMs } = link.context.budgets();
  const stop = async (): Promise<void> => {
    await link
      .send({ operation: "cancel", args: [jobId, sealWord(jobId), "keep", 0], parse: () => {} }, undefined)
      .catch(() => {});
    reader.release(jobId, Number.POSITIVE_INFINITY);
  };
  const first = await asRead(
    startJob(link, {
      spec: paced(fileSpec(jobId, job.action, job.args), abandonMs),
      plan: FIRST_PLAN,
      signal,
      released: reader.takeReleased(),
      stop: () => stop().then(() => abortedError(signal as AbortSignal, "none")),
    }),
  );
  const keepAlive = (): void => {
    const args = [jobId, hundredths(abandonMs)] as const;
    link.send({ operation: "keep-alive", args, parse: () => {} }, undefined).catch(() => {});
  };
  const heartbeat = setInterval(keepAlive, Math.min(abandonMs / 3, 2 ** 30)).unref();
  let page: OutputPage | undefined;
  try {
    for (page = reader.finish(jobId, first); ; ) {
      const { pieces, next, end }: OutputPage = page;
      for (const { type, data, skippedBytes } of pieces) {
        if (skippedBytes > 0) throw job.noRoom();
        if (type === "stdout") yield data;
        else job.onStderr(data);
      }
      if (end) return job.onEnd(end);
      page = await asRead(acrossPauses(() => reader.read(jobId, next, LATER_PLAN, signal), signal));
    }
  } finally {
    clearInterval(heartbeat);
    if (page?.end) reader.release(jobId, page.next.stdout);
    else await stop();
  }
}

function paced(spec: GuestSpec, leaseMs: number): GuestSpec {
  return { ...spec, header: `${spec.header} sp_lease=${hundredths(leaseMs)}`, body: `sp_paced=1\n${spec.body}` };
}
