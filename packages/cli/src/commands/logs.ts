import type { CommandEnd, Job, JobInfo, OutputChunk } from "@sandport/core";
import { Command } from "commander";
import { examples } from "../help.ts";
import { parseCount } from "../input/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { findSandbox } from "../sandboxes/find.ts";
import { OutputRelay } from "../sandboxes/output.ts";
import { lastLines } from "../terminal/last-lines.ts";

/** A page smaller than this is not backlog but the trickle of a running job, which would never end. */
const BACKLOG_BYTES = 4096;

interface Flags {
  follow?: boolean;
  tail?: number;
}

export function logsCommand(cli: Invocation): Command {
  return new Command("logs")
    .description("Print the output of a sandbox's workload, or of a job")
    .argument("<sandbox>", "a name or an id")
    .argument("[job]", 'an id from "jobs" or "exec -d" (default: the workload, else the newest running job)')
    .option("-f, --follow", "go on until the job ends")
    .option("-n, --tail <lines>", "start this many lines from the end", parseCount)
    .addHelpText("after", examples("logs web", "logs -f --tail 20 web"))
    .action((key: string, jobId: string | undefined, flags: Flags) => logs(cli, key, jobId, flags));
}

async function logs(cli: Invocation, key: string, jobId: string | undefined, { follow, tail }: Flags): Promise<void> {
  const { signal } = cli;
  const sandbox = await findSandbox(await cli.provider(), key, signal);
  const id = jobId ?? defaultJob(await sandbox.jobs({ signal }));
  if (id === undefined) throw new Error(`"${key}" has no workload and no job. Start one with "sandport exec -d".`);
  const job = sandbox.job(id);

  const relay = new OutputRelay(cli.terminal);
  let cursor: string | undefined;
  let end: CommandEnd | undefined;
  let held: OutputChunk[] = [];
  let gapLocated = false;
  for await (const page of backlog(job, signal)) {
    ({ cursor, end } = page);
    gapLocated ||= page.chunks.some(({ skippedBytes }) => skippedBytes > 0);
    if (tail === undefined) await relay.pass(page.chunks);
    else held = lastLines([...held, ...page.chunks], tail);
  }
  await relay.pass(held);
  // A gap that lies before the lines of --tail is no loss.
  if (end && !gapLocated) await relay.pass([end]);
  if (!end && follow) await relay.pass(job.output({ cursor, signal }));
}

function defaultJob(jobs: JobInfo[]): string | undefined {
  const newestFirst = jobs.toReversed().sort((a, b) => b.startedAt.getTime() - a.startedAt.getTime());
  return (jobs.find(({ id }) => id === "workload") ?? newestFirst.find(({ end }) => !end) ?? newestFirst[0])?.id;
}

async function* backlog(job: Job, signal: AbortSignal): AsyncIterable<Awaited<ReturnType<Job["poll"]>>> {
  for (let cursor: string | undefined; ; ) {
    const page = await job.poll({ cursor, waitMs: 0, signal });
    yield page;
    if (page.end || page.chunks.reduce((bytes, { data }) => bytes + data.length, 0) < BACKLOG_BYTES) return;
    cursor = page.cursor;
  }
}
