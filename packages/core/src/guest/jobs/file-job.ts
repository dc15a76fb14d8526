import { abortedError, SandboxError } from "../../api/sandbox-error.ts";
import { acrossPauses, outcomeUnknown } from "../../delivery/run-once.ts";
import type { ByteSource, ReadPlan } from "../../driver/guest.ts";
import { newJobId } from "../../formats/job-id.ts";
import type { FileJobs } from "../protocol.ts";
import type { Link } from "../wire/link.ts";
import type { JobReader } from "./reader.ts";
import { fileSpec } from "./spec.ts";
import { startJob } from "./start.ts";

/** A file job with the arguments that it takes. */
export type FileAction = {
  [A in keyof FileJobs]: { readonly action: A; readonly args: Readonly<FileJobs[A]> };
}[keyof FileJobs];

export type FileJob = FileAction & {
  readonly payload?: ByteSource | undefined;
  /** Words a failure, from what the function wrote to standard error. */
  fail(report: string): SandboxError;
};

const UNTIL_END: ReadPlan = { waitMs: Number.POSITIVE_INFINITY, until: "end" };
const LONGEST_OUTPUT_BYTES = 128 * 1024 * 1024;

/** Runs a file operation exactly once, and gives its output. An abort leaves it to finish, so that it stays whole. */
export async function runFileJob(
  link: Link,
  reader: JobReader,
  job: FileJob,
  signal: AbortSignal | undefined,
): Promise<Buffer> {
  const jobId = newJobId();
  const aborted = (): SandboxError => abortedError(signal as AbortSignal, "unknown");
  const first = await startJob(link, {
    spec: fileSpec(jobId, job.action, job.args, job.payload),
    plan: reader.bound(UNTIL_END),
    signal,
    released: reader.takeReleased(),
    stop: async () => aborted(),
  });
  const output: Uint8Array[] = [];
  let report = "";
  for (let page = reader.finish(jobId, first); ; ) {
    for (const { type, data } of page.pieces) {
      if (type === "stdout") output.push(data);
      else if (report.length < 4096) report += Buffer.from(data.subarray(0, 4096)).toString();
    }
    const { next, end } = page;
    if (next.stdout > LONGEST_OUTPUT_BYTES) {
      throw new SandboxError("LIMIT_EXCEEDED", "The listing is over 128 MiB. List a smaller folder.", {
        effect: "none",
      });
    }
    if (end) {
      reader.release(jobId, next.stdout);
      if (!end.ok) throw job.fail(report);
      const whole = Buffer.concat(output);
      if (whole.length !== next.stdout) throw job.fail("ENOSPC");
      return whole;
    }
    page = await acrossPauses(() => reader.read(jobId, next, UNTIL_END, signal), signal).catch((cause: unknown) => {
      throw signal?.aborted ? aborted() : outcomeUnknown({ jobId, keyed: false, sandboxId: link.sandboxId }, cause);
    });
  }
}
