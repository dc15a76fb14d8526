import type { Channel, ChannelLimits } from "@sandport/core/driver";
import { REPLY_BYTES } from "./shell.ts";
import { type OpenShell, ShellPool } from "./shell-pool.ts";
import type { ExplainSilence } from "./silence.ts";

export type { ShellStream } from "./shell.ts";
export type { OpenShell } from "./shell-pool.ts";

export interface ShellChannelOptions {
  readonly workdir?: string | undefined;
  /** Default 24. */
  readonly concurrentCalls?: number | undefined;
  /** How long a shell beyond the first may sit unused. Default a minute, which outlasts a model's turn. */
  readonly idleMs?: number | undefined;
  /** For shells that take input while they are frozen, or after they have died: a script runs only in one that answers. */
  readonly gated?: boolean | undefined;
  readonly explainSilence?: ExplainSilence | undefined;
}

/** A channel over long-lived shells, on which a call costs one write and one read, and starts no process. */
export function shellChannel(open: OpenShell, options: ShellChannelOptions = {}): Channel {
  const { workdir, concurrentCalls = 24, idleMs = 60_000, gated, explainSilence } = options;
  const pool = new ShellPool(open, { shells: concurrentCalls, idleMs, explainSilence });
  const limits: ChannelLimits = {
    // Some shells read their script a byte at a time, so bulk goes as input.
    scriptBytes: 48 * 1024,
    inputBytes: 8 * 1024 * 1024,
    replyBytes: REPLY_BYTES,
    binaryReplies: true,
    callMs: 60 * 60 * 1000,
    concurrentCalls,
  };
  return {
    limits,
    workdir,
    async run({ script, input, timeoutMs }, signal) {
      const shell = await pool.borrow(signal, timeoutMs);
      try {
        if (gated || input?.length) return await shell.runGated(script, input, signal, explainSilence);
        return await shell.run(script, signal);
      } finally {
        pool.giveBack(shell);
      }
    },
    close: async () => pool.close(),
  };
}
