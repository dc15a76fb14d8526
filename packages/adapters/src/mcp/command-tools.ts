import type { CommandEnd, Job } from "@sandport/core";
import * as z from "zod/mini";
import type { Limits } from "../model/limits.ts";
import { bytesToFetch, endingNote, keepEnd, mergedText, withNote } from "../model/output.ts";
import { type AddTool, described, type Reply } from "./tool.ts";

/** Clients give up on a call after 60 s by default. */
const LONGEST_WAIT_SECONDS = 50;
/** A poll this far behind stops, and says that there is more. */
const POLL_CHARS = 4 * 1024 * 1024;
/** A page this large is a backlog, not the trickle of a running job. */
const BACKLOG_CHARS = 8 * 1024;

const jobId = described(z.string(), "From start.");
const commandFields = {
  command: described(z.string(), "A shell script."),
  cwd: z.optional(described(z.string(), "The folder to run in.")),
  env: z.optional(described(z.record(z.string(), z.string()), "Variables to add.")),
  stdin: z.optional(described(z.string(), "Standard input. Empty by default.")),
  timeout_seconds: z.optional(described(z.number().check(z.positive()), "Stop the command after this long.")),
};

const toMs = (seconds: number | undefined): number | undefined => seconds && Math.ceil(seconds * 1000);

export function addCommandTools(addTool: AddTool, limits: Limits): void {
  const { maxOutputChars } = limits;
  const cursors = new Map<string, string>();

  addTool({
    name: "run",
    description: `Run a shell command in the sandbox and wait for its output and exit code. It is stopped after ${limits.timeoutMs / 1000} s by default; use start for longer work.`,
    input: z.strictObject(commandFields),
    action: "command",
    async call(sandbox, { command, timeout_seconds, ...options }, signal) {
      const timeoutMs = toMs(timeout_seconds) ?? limits.timeoutMs;
      const maxOutputBytes = bytesToFetch(maxOutputChars);
      const result = await sandbox.run(command, { ...options, timeoutMs, maxOutputBytes, mergeOutput: true, signal });
      return {
        text: withNote(mergedText(result, { timeoutMs, maxOutputChars }), exitNote(result)),
        isError: !result.ok,
      };
    },
  });

  addTool({
    name: "start",
    description:
      "Start a long command or a server as a job, and return its id for poll and cancel. It has no timeout by default.",
    input: z.strictObject(commandFields),
    action: "command",
    async call(sandbox, { command, timeout_seconds, ...options }, signal) {
      const job = await sandbox.start(command, { ...options, timeoutMs: toMs(timeout_seconds), mergeOutput: true });
      // A client that cancelled never learns the id.
      if (signal.aborted) await job.cancel();
      return { text: `Started job ${job.id}` };
    },
  });

  addTool({
    name: "poll",
    description: "Get a job's output since the last poll, and whether it has ended.",
    input: z.strictObject({
      job_id: jobId,
      wait_seconds: z._default(
        described(z.number().check(z.gte(0), z.lte(LONGEST_WAIT_SECONDS)), "How long to wait if nothing is new."),
        10,
      ),
    }),
    action: "read",
    async call(sandbox, { job_id, wait_seconds }, signal) {
      const news = await catchUp(sandbox.job(job_id), cursors.get(job_id), toMs(wait_seconds), signal);
      cursors.set(job_id, news.cursor);
      const text = keepEnd(news.text, maxOutputChars);
      if (news.end) return endReply(text, news.end);
      return { text: withNote(text, news.behind ? "[There is more output. Poll again.]" : "[Still running.]") };
    },
  });

  addTool({
    name: "cancel",
    description: "Stop a job and every process that it started.",
    input: z.strictObject({ job_id: jobId }),
    action: "change",
    async call(sandbox, { job_id }, signal) {
      const end = await sandbox.job(job_id).cancel({ signal });
      return { text: end.status === "cancelled" ? "Cancelled." : `It had already ended. ${endReply("", end).text}` };
    },
  });
}

function exitNote({ exitCode }: Pick<CommandEnd, "exitCode">): string | undefined {
  return exitCode === null ? undefined : `[Exit code ${exitCode}]`;
}

function endReply(text: string, end: CommandEnd): Reply {
  return { text: withNote(text, endingNote(end, undefined) ?? exitNote(end)), isError: !end.ok };
}

interface News {
  text: string;
  cursor: string;
  end: CommandEnd | undefined;
  behind: boolean;
}

/** Reads through a backlog, so that the model gets the newest output and not the oldest. */
async function catchUp(
  job: Job,
  from: string | undefined,
  waitMs: number | undefined,
  signal: AbortSignal,
): Promise<News> {
  let page = await job.poll({ cursor: from, waitMs, signal });
  let text = "";
  for (;;) {
    const added = page.chunks
      .map((chunk) => (chunk.skippedBytes > 0 ? `[${chunk.skippedBytes} bytes were cut.]\n${chunk.text}` : chunk.text))
      .join("");
    text += added;
    const behind = !page.end && added.length >= BACKLOG_CHARS;
    if (!behind || text.length >= POLL_CHARS) return { text, cursor: page.cursor, end: page.end, behind };
    page = await job.poll({ cursor: page.cursor, waitMs: 0, signal });
  }
}
