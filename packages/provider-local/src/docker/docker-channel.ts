import { SandboxError } from "@sandport/core";
import type { Channel } from "@sandport/core/driver";
import * as z from "zod/mini";
import enter from "../generated/image-enter.ts";
import { type ShellStream, shellChannel } from "../shells/shell-channel.ts";
import { type Containers, recordOf } from "./containers.ts";
import type { Engine } from "./engine/engine.ts";
import { FrameReader } from "./engine/frames.ts";

/** A paused shell still takes input, and would run it after the resume. `ownPause` gives one that is to be waited out. */
export function dockerChannel(
  containers: Containers,
  id: string,
  ownPause: () => Promise<unknown> | undefined,
): Channel {
  async function explainSilence(signal: AbortSignal): Promise<void> {
    try {
      await awake(signal);
    } catch (error) {
      // Otherwise the shell may yet answer, though the engine does not.
      if (SandboxError.is(error, "SANDBOX_GONE") || SandboxError.is(error, "SANDBOX_PAUSED")) throw error;
    }
  }

  async function awake(signal: AbortSignal): Promise<void> {
    for (;;) {
      await ownPause();
      if (recordOf(await containers.require(id, signal)).state !== "paused") return;
      if (ownPause()) continue;
      const message = `The sandbox ${id} is paused. Call resume() first.`;
      throw new SandboxError("SANDBOX_PAUSED", message, { effect: "none", sandboxId: id });
    }
  }

  async function open(signal: AbortSignal): Promise<ShellStream> {
    await awake(signal);
    try {
      return await attachShell(containers.engine, id, signal);
    } catch (cause) {
      if (!SandboxError.is(cause, "NOT_FOUND") && !SandboxError.is(cause, "CONFLICT")) throw cause;
      await awake(signal);
      throw new SandboxError("SANDBOX_UNREACHABLE", cause.message, { effect: "none", retryable: true, cause });
    }
  }

  return shellChannel(open, { gated: true, explainSilence });
}

async function attachShell(engine: Engine, id: string, signal: AbortSignal): Promise<ShellStream> {
  const body = { Cmd: ["/bin/sh", "-c", enter], AttachStdin: true, AttachStdout: true, AttachStderr: true };
  const made = await engine.call({ operation: "exec", method: "POST", path: `/containers/${id}/exec`, body }, signal);
  const path = `/exec/${made.json(z.object({ Id: z.hex() })).Id}/start`;
  const start = { operation: "attach", method: "POST", path, body: { Detach: false, Tty: false } } as const;
  const frames = new FrameReader();
  return Object.assign(await engine.hijack(start, signal), { unframe: (chunk: Buffer) => frames.stdout(chunk) });
}
