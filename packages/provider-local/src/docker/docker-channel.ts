import { SandboxError } from "@sandport/core";
import { type Channel, type ShellStream, shellChannel } from "@sandport/core/driver";
import enter from "../generated/image-enter.ts";
import { activityFileOf } from "../images/labels.ts";
import { type Container, type Containers, recordOf } from "./containers.ts";
import { attachScript } from "./engine/exec.ts";
import { FrameReader } from "./engine/frames.ts";
import { AWAIT_RELAY } from "./gateway/inside.ts";
import { gatewayOf } from "./gateway/label.ts";

export interface ChannelHooks {
  /** A pause of this provider's own, which is to be waited out. */
  ownPause(): Promise<unknown> | undefined;
  onAttached(): void;
}

/** A paused shell still takes input, and would run it after the resume. */
export function dockerChannel(containers: Containers, id: string, { ownPause, onAttached }: ChannelHooks): Channel {
  async function explainSilence(signal: AbortSignal): Promise<void> {
    try {
      await awake(signal);
    } catch (error) {
      // Otherwise the shell may yet answer, though the engine does not.
      if (SandboxError.is(error, "SANDBOX_GONE") || SandboxError.is(error, "SANDBOX_PAUSED")) throw error;
    }
  }

  async function awake(signal: AbortSignal): Promise<Container> {
    for (;;) {
      await ownPause();
      const container = await containers.require(id, signal);
      if (recordOf(container).state !== "paused") return container;
      if (ownPause()) continue;
      const message = `The sandbox ${id} is paused. Call resume() first.`;
      throw new SandboxError("SANDBOX_PAUSED", message, { effect: "none", sandboxId: id });
    }
  }

  async function open(signal: AbortSignal): Promise<ShellStream> {
    const { WorkingDir, Labels } = (await awake(signal)).Config;
    const gateway = gatewayOf(Labels ?? {});
    const args = [WorkingDir || "/", activityFileOf(Labels ?? {})];
    // Not the container's own variables, which a snapshot would keep.
    const script = gateway ? { text: `${AWAIT_RELAY}\n${enter}`, args, env: gateway.env } : { text: enter, args };
    const frames = new FrameReader();
    try {
      const socket = await attachScript(containers.engine, id, script, signal);
      onAttached();
      return Object.assign(socket, { unframe: (chunk: Buffer) => frames.stdout(chunk) });
    } catch (cause) {
      if (!SandboxError.is(cause, "NOT_FOUND") && !SandboxError.is(cause, "CONFLICT")) throw cause;
      await awake(signal);
      throw new SandboxError("SANDBOX_UNREACHABLE", cause.message, { effect: "none", retryable: true, cause });
    }
  }

  return shellChannel(open, { sandboxId: id, gated: true, lastingStreams: true, explainSilence });
}
