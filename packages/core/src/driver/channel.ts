/**
 * Runs shell text in one sandbox. A call is sent once. It fails like a driver's method, with SANDBOX_GONE or
 * SANDBOX_UNREACHABLE wherever the sandbox may have ended: the core then looks it up. Once a request may have reached a
 * relay, its `effect` is "unknown".
 */
export interface Channel {
  readonly limits: ChannelLimits;
  /** Where commands start; made if it is missing. Default: where the channel's shell starts. */
  readonly workdir?: string | undefined;
  /**
   * Gives all that the script wrote to standard output, or fails: never a part. Standard error and the exit status
   * mean nothing. The script suits a new shell and a reused one alike: it does not exit, and reads only `input`.
   */
  run(request: ChannelRequest, signal: AbortSignal): Promise<Uint8Array>;
  /**
   * Only where the backend ends whatever a call leaves running: starts a script that lasts as long as the sandbox,
   * and does not wait for it. Safe to repeat.
   */
  launch?(script: string, signal: AbortSignal): Promise<void>;
  /**
   * Only where a stream into the sandbox lasts as long as both its ends: starts a script with that stream as its
   * standard input and output. A tunnel's bulk then needs no calls, and is cut if the stream breaks.
   */
  hold?(request: HoldRequest, signal: AbortSignal): Promise<HeldScript>;
  /** An idle channel must not keep the process alive, closed or not. */
  close?(): Promise<void>;
}

export interface ChannelRequest {
  /** For logs: "init", "identify", "start", "resolve", "poll", "watch", "cancel", "read", "stage" and so on. */
  readonly operation: string;
  /** POSIX sh with no NUL. It holds commands and secrets, so keep it out of errors and logs. */
  readonly script: string;
  /** The script's standard input. Given only to a channel with `inputBytes`. */
  readonly input?: Uint8Array | undefined;
  /**
   * Given only to a channel with `directInput`. The script reads no further than the end of `input`, and afterwards
   * this shell condition says whether it got that far.
   */
  readonly inputTaken?: string | undefined;
  /** When the core will give up on this call. */
  readonly timeoutMs: number;
}

export interface HoldRequest {
  /** POSIX sh. It has its shell to itself, so it may `exec` or exit. */
  readonly script: string;
  onOutput(chunk: Buffer): void;
  /** Called once, however the stream ends. */
  onEnd(): void;
}

/** A running script. It does not count as a call, and outlasts the channel's `close`. */
export interface HeldScript {
  /** Queues input. The caller bounds how much. */
  write(parts: readonly Uint8Array[]): void;
  /** At first it does not. */
  keepProcessAlive(keep: boolean): void;
  /** Closes the script's input, and drops what is queued. */
  close(): void;
}

/** The core pages, chunks and queues to fit these. */
export interface ChannelLimits {
  /** The longest script in UTF-8. At least 48 KiB. */
  readonly scriptBytes: number;
  /** The longest output. At least 64 KiB. */
  readonly replyBytes: number;
  /** The longest `input`, where the channel has a faster way for bulk bytes than the script's text. */
  readonly inputBytes?: number | undefined;
  /** The channel heeds `inputTaken`, and nothing on its way ever repeats a call. A large file is then copied less. */
  readonly directInput?: boolean | undefined;
  /** False where only printable ASCII survives. Line ends may then be rewritten, and other text may come around it. */
  readonly binaryReplies: boolean;
  /** The longest that one call may take. */
  readonly callMs: number;
  /** At least 4. */
  readonly concurrentCalls: number;
}
