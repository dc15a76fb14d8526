import type { CommandEnd, Job, Sandbox } from "@sandport/core";
import type { Experimental_SandboxSession as Session } from "ai";
import { forModel, warnIfUnknown } from "../model/failures.ts";
import { exitCodeOf } from "../model/output.ts";
import { lostTrackOf } from "../model/tool-call.ts";

type SpawnRequest = Parameters<Session["spawn"]>[0];
type Process = Awaited<ReturnType<Session["spawn"]>>;

export function spawnIn(sandbox: Sandbox): Session["spawn"] {
  async function spawn({ command, workingDirectory, env, stdin, abortSignal }: SpawnRequest): Promise<Process> {
    abortSignal?.throwIfAborted();
    const job = await warnIfUnknown(
      "command",
      sandbox.start(command, { cwd: workingDirectory, env, openStdin: stdin }),
    );
    const kill = async (): Promise<void> => void (await warnIfUnknown("command", job.cancel()));
    const ended = watch(job, abortSignal, kill);
    // Nobody has to call wait().
    ended.catch(() => {});
    return {
      stdout: outputOf(job, "stdout"),
      stderr: outputOf(job, "stderr"),
      wait: async () => ({ exitCode: exitCodeOf(await ended) }),
      kill,
      ...(stdin && { stdin: inputOf(job) }),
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
function outputOf(job: Job, type: "stdout" | "stderr"): ReadableStream<Uint8Array> {
  const cancelled = new AbortController();
  const events = job.output({ signal: cancelled.signal })[Symbol.asyncIterator]();
  return new ReadableStream(
    {
      async pull(controller) {
        try {
          for (let next = await events.next(); !next.done; next = await events.next()) {
            if (next.value.type === type) return controller.enqueue(next.value.data);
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

function inputOf(job: Job): WritableStream<Uint8Array> {
  return new WritableStream({
    write: (data) => warnIfUnknown("change", job.write(data)),
    close: () => job.closeStdin(),
    abort: () => job.closeStdin(),
  });
}
