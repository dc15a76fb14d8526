import { SandboxError } from "@sandport/core";
import type { Channel } from "@sandport/core/driver";
import { amend, asSandboxError, pause } from "@sandport/core/internal";
import * as z from "zod/mini";
import enter from "../generated/image-enter.ts";
import { type ShellStream, shellChannel } from "../shells/shell-channel.ts";
import { type Containers, recordOf } from "./containers.ts";
import { AttachedStream } from "./engine/attached-stream.ts";

/** How long a shell may be silent before the engine is asked why. */
const SILENCE_MS = 200;

/**
 * A paused shell still takes input, and would run it after the resume. So each call begins with an empty one, and its
 * script goes out only once that was answered. `thawed` waits out a pause of our own making.
 */
export function dockerChannel(containers: Containers, id: string, thawed: () => Promise<unknown> | undefined): Channel {
  const shells = shellChannel((signal) => openShell(containers, id, signal));

  async function proveAwake(timeoutMs: number, signal: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const abort = (): void => stop.abort(signal.reason);
    let silence: NodeJS.Timeout | undefined;
    let watching = false;
    const asleep = new Promise<never>((_, reject) => {
      silence = setTimeout(() => {
        watching = true;
        watchState(stop.signal).catch(reject);
      }, SILENCE_MS);
    });
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    try {
      await Promise.race([shells.run({ operation: "ping", script: ":", timeoutMs }, stop.signal), asleep]);
    } catch (error) {
      throw amend(asSandboxError(error), { effect: "none" });
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", abort);
      if (watching) stop.abort();
    }
  }

  async function watchState(signal: AbortSignal): Promise<never> {
    for (let waitMs = SILENCE_MS; ; waitMs *= 2) {
      // The shell may yet answer, though the engine does not.
      await requireAwake(containers, id, signal).catch((error) => {
        if (SandboxError.is(error, "SANDBOX_GONE") || (SandboxError.is(error, "SANDBOX_PAUSED") && !thawed())) {
          throw error;
        }
      });
      await pause(waitMs, signal);
    }
  }

  return {
    ...shells,
    async run(request, signal) {
      await thawed();
      await proveAwake(request.timeoutMs, signal);
      return shells.run(request, signal);
    },
  };
}

async function requireAwake(containers: Containers, id: string, signal: AbortSignal): Promise<void> {
  if (recordOf(await containers.require(id, signal)).state !== "paused") return;
  const message = `The sandbox ${id} is paused. Call resume() first.`;
  throw new SandboxError("SANDBOX_PAUSED", message, { effect: "none", sandboxId: id });
}

async function openShell(containers: Containers, id: string, signal: AbortSignal): Promise<ShellStream> {
  const { engine } = containers;
  await requireAwake(containers, id, signal);
  try {
    const body = { Cmd: ["/bin/sh", "-c", enter], AttachStdin: true, AttachStdout: true, AttachStderr: true };
    const made = await engine.call({ operation: "exec", method: "POST", path: `/containers/${id}/exec`, body }, signal);
    const path = `/exec/${made.json(z.object({ Id: z.hex() })).Id}/start`;
    return new AttachedStream(
      await engine.hijack({ operation: "attach", method: "POST", path, body: { Detach: false, Tty: false } }, signal),
    );
  } catch (cause) {
    if (!SandboxError.is(cause, "NOT_FOUND") && !SandboxError.is(cause, "CONFLICT")) throw cause;
    await requireAwake(containers, id, signal);
    throw new SandboxError("SANDBOX_UNREACHABLE", cause.message, { effect: "none", retryable: true, cause });
  }
}
