import type { CommandEnd, Job, Sandbox } from "@sandport/core";
import type { Experimental_SandboxSession as Session } from "ai";
import { forModel, warnIfUnknown } from "../model/failures.ts";
import { type Ending, exitCodeOf, GAP_NOTE, survivorsNote } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";
import type { KeepAlive } from "../sandbox/keep-alive.ts";

type SpawnRequest = Parameters<Session["spawn"]>[0];
type Process = Awaited<ReturnType<Session["spawn"]>>;

/** A process keeps the sandbox alive only while it is waited for or read: a server that was left running does not. */
export function spawnIn(sandbox: Sandbox, keepAlive: KeepAlive): Session["spawn"] {
  async function spawn({ command, workingDirectory, env, stdin, abortSignal }: SpawnRequest): Promise<Process> {
    abortSignal?.throwIfAborted();
    keepAlive.touch();
    const job = await warnIfUnknown(
      "command",
      sandbox.start(command, { cwd: workingDirectory, env, openStdin: stdin }),
    );
    const kill = async (): Promise<void> => void (await warnIfUnknown("command", job.cancel()));
    const ended = watch(job, abortSignal, kill);
    // Nobody has to call wait().
    ended.catch(() => {});
    return {
      stdout: outputOf(job, "stdout", keepAlive),
      stderr: outputOf(job, "stderr", keepAlive),
      wait: async () => ({ exitCode: exitCodeOf(await keepAlive.during(ended)) }),
      kill,
      ...(stdin && { stdin: inputOf(job, keepAlive) }),
    };
  }
  // The overloads only say that `stdin: true` gives a stdin.
  return spawn as Session["spawn"];
}

async function watch(
  job: Job,
  signal: AbortSignal | undefined,
  kill: () => Promise<void>,
): Promise<Omit<CommandEnd, "type">> {
  try {
    return await job.wait({ signal });
  } catch (error) {
    if (!signal?.aborted) throw forModel(lostTrackOf(job, error), "command");
    await kill();
    throw signal.reason;
  }
}

/** Each stream has its own cursor and fetches only when read, so one that is ignored costs nothing and blocks nothing. */
function outputOf(job: Job, type: "stdout" | "stderr", keepAlive: KeepAlive): ReadableStream<Uint8Array> {
  const cancelled = new AbortController();
  const events = job.output({ signal: cancelled.signal })[Symbol.asyncIterator]();
  const nextEvent = (): ReturnType<typeof events.next> => keepAlive.during(events.next());
  return new ReadableStream(
    {
      async pull(controller) {
        try {
          for (let next = await nextEvent(); !next.done; next = await nextEvent()) {
            const event = next.value;
            if (event.type === type) return controller.enqueue(event.data);
            if (event.type === "end" && type === "stderr") for (const note of notesOn(event)) controller.enqueue(note);
          }
          controller.close();
        } catch (error) {
          throw forModel(lostTrackOf(job, error), "command");
        }
      },
      cancel: () => cancelled.abort(),
    },
    { highWaterMark: 0 },
  );
}

/** A process has only its exit code and its streams to tell of these. */
function notesOn(end: Ending): Uint8Array[] {
  const notes = [end.truncated ? GAP_NOTE : undefined, survivorsNote(end)];
  return notes.flatMap((note) => (note ? [Buffer.from(`${note}\n`)] : []));
}

function inputOf(job: Job, keepAlive: KeepAlive): WritableStream<Uint8Array> {
  return new WritableStream({
    write: (data) => keepAlive.during(warnIfUnknown("change", job.write(data))),
    close: () => job.closeStdin(),
    abort: () => job.closeStdin(),
  });
}
