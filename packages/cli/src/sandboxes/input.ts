import {
  type CommandEnd,
  type Job,
  type OutputChunk,
  type RunOptions,
  type Sandbox,
  SandboxError,
  type TerminalSize,
} from "@sandport/core";
import { describeError } from "../failure.ts";
import type { Invocation } from "../invocation.ts";
import { typedKeys } from "../terminal/keyboard.ts";
import { followWindowSize } from "../terminal/window-size.ts";

/**
 * Input flows while the command runs, since a pipe may be slow, endless or never closed. A command on a terminal gets
 * the keyboard key by key, and follows the window's size.
 */
export async function* streamWithInput(
  cli: Invocation,
  sandbox: Sandbox,
  command: string[],
  options: RunOptions & { terminal: TerminalSize | undefined },
): AsyncIterable<OutputChunk | CommandEnd> {
  const { terminal } = options;
  cli.signal.throwIfAborted();
  const job = await sandbox.start(command, { ...options, openStdin: true }).catch((error: unknown) => {
    if (terminal || !SandboxError.is(error, "UNSUPPORTED")) throw error;
    throw new Error(`${describeError(error)} To run without standard input, add --no-stdin.`, { cause: error });
  });
  const over = new AbortController();
  const inputFailed = new AbortController();
  const onFailure = (error: unknown): void => {
    // A command need not read all of its input.
    const notReading = SandboxError.is(error, "GUEST_REFUSED") || SandboxError.is(error, "CONFLICT");
    if (!notReading && !over.signal.aborted) inputFailed.abort(error);
  };
  let ended = false;
  try {
    const keyByKey = terminal !== undefined && process.stdin.isTTY;
    if (keyByKey) cli.terminal.enterRawMode();
    const input = keyByKey ? typedKeys(process.stdin, () => hangUp(cli)) : process.stdin;
    feed(job, input, over.signal).catch(onFailure);
    if (terminal) followWindowSize(job, terminal, over.signal).catch(onFailure);
    for await (const event of job.output({ signal: AbortSignal.any([cli.signal, inputFailed.signal]) })) {
      ended = event.type === "end";
      yield event;
    }
  } catch (error) {
    throw inputFailed.signal.aborted ? inputFailed.signal.reason : error;
  } finally {
    over.abort();
    // Before the cancel, so that Ctrl-C works if that hangs.
    cli.terminal.leaveRawMode();
    process.stdin.destroy();
    if (!ended) await job.cancel();
  }
}

function hangUp({ terminal, interruption }: Invocation): void {
  terminal.leaveRawMode();
  terminal.note("\nHung up.");
  interruption.hangUp();
}

async function feed(job: Job, input: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
  for await (const data of input) await job.write(data, { signal });
  await job.closeStdin({ signal });
}
