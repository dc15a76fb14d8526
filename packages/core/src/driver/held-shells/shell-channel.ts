import { SandboxError } from "../../api/sandbox-error.ts";
import type { Channel, ChannelLimits, ChannelRequest, HeldScript, HoldRequest } from "../channel.ts";
import { REPLY_BYTES, type Shell } from "./shell.ts";
import { type OpenShell, ShellPool } from "./shell-pool.ts";

export interface ShellChannelOptions {
  /**
   * Of a process's channels to one sandbox, only the last few in use keep idle shells. So providers that are made for
   * one request and never closed do not fill the sandbox with them.
   */
  readonly sandboxId?: string | undefined;
  /** Where commands start. Default: where the shell starts. */
  readonly workdir?: string | undefined;
  /** The most shells at once. At least 4; default 24. */
  readonly concurrentCalls?: number | undefined;
  /** How long a shell may sit unused before it is closed. Default a minute, which outlasts a model's turn. */
  readonly idleMs?: number | undefined;
  /**
   * Runs a script only once its shell has answered, at the cost of a round trip. For a stream that takes writes while
   * its shell is frozen or dead, as one through a relay does.
   */
  readonly gated?: boolean | undefined;
  /**
   * Nothing between here and the sandbox cuts a shell's stream, however old or quiet it is. The channel then offers
   * `hold`. Leave it off behind a proxy or a load balancer, where calls can be recovered and a stream cannot.
   */
  readonly lastingStreams?: boolean | undefined;
  /**
   * Called now and then while a new or gated shell does not answer. Throw a SandboxError, such as SANDBOX_PAUSED, if it
   * never will, and return to go on waiting.
   */
  readonly explainSilence?: ((signal: AbortSignal) => Promise<void>) | undefined;
}

/**
 * A channel over long-lived shells, on which a call costs one write and one read, and starts no process. It opens shells
 * as calls need them and replaces those that die. It keeps nothing on the sandbox's disk.
 *
 * @example
 * channel: (id) => shellChannel((signal) => execShell(id, signal), { sandboxId: id, gated: true })
 */
export function shellChannel(open: OpenShell, options: ShellChannelOptions = {}): Channel {
  const { sandboxId, workdir, concurrentCalls = 24, idleMs = 60_000, gated, explainSilence } = options;
  const pool = new ShellPool(open, { sandboxId, shells: concurrentCalls, idleMs, explainSilence });
  const limits: ChannelLimits = {
    // Some shells read their script a byte at a time, so bulk goes as input.
    scriptBytes: 48 * 1024,
    inputBytes: 8 * 1024 * 1024,
    directInput: true,
    replyBytes: REPLY_BYTES,
    binaryReplies: true,
    callMs: 60 * 60 * 1000,
    concurrentCalls,
  };

  async function runIn(shell: Shell, request: ChannelRequest, signal: AbortSignal): Promise<Uint8Array> {
    try {
      if (gated || request.input?.length) return await shell.runGated(request, signal, explainSilence);
      return await shell.run(request.script, signal);
    } catch (error) {
      // Shells mostly die together, as by `pkill`, and some streams show that only when they are used.
      if (SandboxError.is(error, "SANDBOX_UNREACHABLE")) pool.closeIdle();
      throw error;
    } finally {
      pool.giveBack(shell);
    }
  }

  async function hold(request: HoldRequest, signal: AbortSignal): Promise<HeldScript> {
    const shell = await pool.borrow(signal, limits.callMs);
    pool.forget(shell);
    return shell.hold(request, signal, explainSilence);
  }

  return {
    limits,
    workdir,
    async run(request, signal) {
      const shell = await pool.borrow(signal, request.timeoutMs);
      try {
        return await runIn(shell, request, signal);
      } catch (error) {
        const diedUnused = SandboxError.is(error, "SANDBOX_UNREACHABLE") && error.effect === "none";
        if (!diedUnused) throw error;
        return runIn(await pool.borrow(signal, request.timeoutMs), request, signal);
      }
    },
    ...(options.lastingStreams && { hold }),
    close: async () => pool.close(),
  };
}
