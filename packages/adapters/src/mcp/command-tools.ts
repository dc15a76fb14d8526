import { type CommandEnd, type Job, SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import { MODEL_TERMINAL, type NewsRequest, readNews, terminalText } from "../model/job-news.ts";
import type { Limits } from "../model/limits.ts";
import { bytesToFetch, endingNote, keepEnd, mergedText, survivorsNote, withNote } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";
import { type AddTool, described, type Reply, timeoutField, toMs } from "./tool.ts";

/** Clients give up on a call after 60 s by default. */
const LONGEST_WAIT_SECONDS = 50;

const jobId = described(z.string(), "From start.");
const commandFields = {
  command: described(z.string(), "A shell script."),
  cwd: z.optional(described(z.string(), "The folder to run in.")),
  env: z.optional(described(z.record(z.string(), z.string()), "Variables to add.")),
  stdin: z.optional(described(z.string(), "Standard input. Empty by default.")),
  timeout_seconds: timeoutField(),
};

const waitField = (description: string, seconds: number): z.ZodMiniDefault<z.ZodMiniNumber> =>
  z._default(described(z.number().check(z.gte(0), z.lte(LONGEST_WAIT_SECONDS)), description), seconds);

export function addCommandTools(addTool: AddTool, limits: Limits): void {
  const { maxOutputChars } = limits;
  const cursors = new Map<string, string>();
  const onTerminal = new Set<string>();

  async function report(job: Job, request: Omit<NewsRequest, "cursor">): Promise<Reply> {
    const news = await readNews(job, { ...request, cursor: cursors.get(job.id) });
    cursors.set(job.id, news.cursor);
    const text = keepEnd(onTerminal.has(job.id) ? terminalText(news.text) : news.text, maxOutputChars);
    if (news.end) return endReply(text, news.end, news.cutShown);
    return { text: withNote(text, news.behind ? "[There is more output. Poll again.]" : "[Still running.]") };
  }

  addTool({
    name: "run",
    description: `Run a shell command in the sandbox and wait for its output and exit code. It is stopped after ${limits.timeoutMs / 1000} s by default; use start for longer work.`,
    input: z.strictObject(commandFields),
    action: "command",
    async call(sandbox, { command, timeout_seconds, ...options }, signal) {
      const timeoutMs = timeout_seconds ? toMs(timeout_seconds) : limits.timeoutMs;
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
      "Start a long command, a server or an interactive program as a job, and return its id for poll, send_input and cancel. It has no timeout by default.",
    input: z.strictObject({
      ...commandFields,
      open_stdin: z.optional(described(z.boolean(), "Leave standard input open for send_input.")),
      terminal: z.optional(
        described(z.boolean(), "Run on a terminal, as shells, REPLs and prompts need. Input stays open."),
      ),
    }),
    action: "command",
    async call(sandbox, { command, timeout_seconds, open_stdin, terminal, ...options }, signal) {
      const job = await sandbox.start(command, {
        ...options,
        timeoutMs: timeout_seconds && toMs(timeout_seconds),
        mergeOutput: true,
        openStdin: terminal || open_stdin,
        terminal: terminal && MODEL_TERMINAL,
      });
      if (terminal) onTerminal.add(job.id);
      // A client that cancelled never learns the id.
      if (signal.aborted) await job.cancel();
      return { text: `Started job ${job.id}` };
    },
  });

  addTool({
    name: "poll",
    description: "Get a job's output since the last poll, and whether it has ended.",
    input: z.strictObject({ job_id: jobId, wait_seconds: waitField("How long to wait if nothing is new.", 10) }),
    action: "read",
    call: (sandbox, { job_id, wait_seconds }, signal) =>
      report(sandbox.job(job_id), { waitMs: toMs(wait_seconds), until: "output", signal }),
  });

  addTool({
    name: "send_input",
    description:
      "Send text to a job that was started with terminal or open_stdin, and get its new output as from poll.",
    input: z.strictObject({
      job_id: jobId,
      text: z._default(
        described(z.string(), "Sent as it is, so end a line with a line break. On a terminal, U+0003 is Ctrl-C."),
        "",
      ),
      close_stdin: z._default(described(z.boolean(), "End the job's input after the text."), false),
      wait_seconds: waitField("How long to gather output afterwards, unless the job ends.", 1),
    }),
    action: "change",
    async call(sandbox, { job_id, text, close_stdin, wait_seconds }, signal) {
      const job = sandbox.job(job_id);
      if (text) await job.write(text, { signal }).catch(explainClosedInput);
      try {
        if (close_stdin) await job.closeStdin({ signal });
        return await report(job, { waitMs: toMs(wait_seconds), until: "end", signal });
      } catch (error) {
        // The text has arrived, so the model must not read this as a call to repeat.
        throw text && !SandboxError.is(error, "SANDBOX_GONE") ? lostTrackOf(job, error) : error;
      }
    },
  });

  addTool({
    name: "cancel",
    description: "Stop a job and every process that it started.",
    input: z.strictObject({ job_id: jobId }),
    action: "change",
    async call(sandbox, { job_id }, signal) {
      const end = await sandbox.job(job_id).cancel({ signal });
      if (end.status === "cancelled") return { text: withNote("Cancelled.", survivorsNote(end)) };
      return { text: `It had already ended. ${endReply("", end, true).text}` };
    },
  });
}

function explainClosedInput(error: unknown): never {
  if (!SandboxError.is(error, "CONFLICT")) throw error;
  const message =
    "Nothing was sent: the job has ended, its input was closed, or it was started without terminal or open_stdin. Poll it to see.";
  throw new SandboxError("CONFLICT", message, { ...error, cause: error });
}

function exitNote({ exitCode }: Pick<CommandEnd, "exitCode">): string | undefined {
  return exitCode === null ? undefined : `[Exit code ${exitCode}]`;
}

function endReply(text: string, end: CommandEnd, cutShown: boolean): Reply {
  return { text: withNote(withNote(text, endingNote(end, undefined, cutShown)), exitNote(end)), isError: !end.ok };
}
