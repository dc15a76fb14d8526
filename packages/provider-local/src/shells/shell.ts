import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { SandboxError } from "@sandport/core";
import { abortedError, amend } from "@sandport/core/internal";
import { GO, gatedCall, greeting, plainCall } from "./framing.ts";
import { Reply } from "./reply.ts";
import { type ExplainSilence, watchSilence } from "./silence.ts";

/** A running `sh`: writes are its standard input, reads its standard output. Destroying it closes both. */
export interface ShellStream extends Duplex {
  ref?(): unknown;
  unref?(): unknown;
  /** Where the output comes in frames: gives the output in a chunk. Cheaper than a second stream around this one. */
  unframe?(chunk: Buffer): Iterable<Buffer>;
}

export const REPLY_BYTES = 8 * 1024 * 1024;

interface Reader {
  take(chunk: Buffer): void;
  fail(error: SandboxError): void;
}

/** One long-lived shell, for one call at a time. Any failure closes it, since its state is then unknown. */
export class Shell {
  readonly #stream: ShellStream;
  readonly #onClose: (shell: Shell) => void;
  #reader: Reader | undefined;
  #closed = false;

  constructor(stream: ShellStream, onClose: (shell: Shell) => void) {
    this.#stream = stream;
    this.#onClose = onClose;
    stream.on("data", (chunk: Buffer) => this.#receive(chunk));
    stream.on("error", (cause) => this.close(shellEnded(cause)));
    stream.on("end", () => this.close());
    stream.on("close", () => this.close());
    stream.resume();
  }

  get usable(): boolean {
    return !this.#closed && this.#stream.writable;
  }

  /** Proves that a new shell is listening. */
  async greet(signal: AbortSignal, explain: ExplainSilence | undefined): Promise<void> {
    const end = randomUUID();
    const stopWatching = this.#watch(explain);
    await this.#exchange(greeting(end), new Reply(end), signal).finally(stopWatching);
  }

  run(script: string, signal: AbortSignal): Promise<Uint8Array> {
    const end = randomUUID();
    return this.#exchange(plainCall(script, end), new Reply(end), signal);
  }

  /** The script runs only once the shell has answered, so a failure before that has no effect. */
  async runGated(
    script: string,
    input: Uint8Array | undefined,
    signal: AbortSignal,
    explain: ExplainSilence | undefined,
  ): Promise<Uint8Array> {
    const ready = randomUUID();
    const end = randomUUID();
    const stopWatching = this.#watch(explain);
    let opened = false;
    const onReady = (): void => {
      opened = true;
      this.#stream.write(GO);
      if (input?.length) this.#stream.write(input);
      stopWatching?.();
    };
    try {
      const reply = new Reply(end, { ready, onReady });
      return await this.#exchange(gatedCall(script, input?.length ?? 0, ready, end), reply, signal);
    } catch (error) {
      stopWatching?.();
      throw opened ? error : amend(error as SandboxError, { effect: "none" });
    }
  }

  close(error?: SandboxError): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#reader?.fail(error ?? shellEnded());
    this.#stream.destroy();
    this.#onClose(this);
  }

  #watch(explain: ExplainSilence | undefined): (() => void) | undefined {
    return explain && watchSilence(explain, (error) => this.close(error));
  }

  #receive(chunk: Buffer): void {
    try {
      for (const output of this.#stream.unframe?.(chunk) ?? [chunk]) {
        // Output that no call asked for would end up in the next reply.
        if (this.#reader) this.#reader.take(output);
        else this.close();
      }
    } catch (cause) {
      this.close(shellEnded(cause));
    }
  }

  #exchange(text: string, reply: Reply, signal: AbortSignal): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (signal.aborted) return reject(abortedError(signal));
      if (!this.usable) return reject(amend(shellEnded(), { effect: "none" }));
      const abort = (): void => this.close(abortedError(signal, "unknown"));
      const settle = (): void => {
        this.#reader = undefined;
        signal.removeEventListener("abort", abort);
        this.#stream.unref?.();
      };
      this.#reader = {
        take: (chunk) => {
          const whole = reply.add(chunk);
          if ((whole?.output.length ?? reply.leastBytes) > REPLY_BYTES) return this.close(replyTooLong());
          if (!whole) return;
          settle();
          if (whole.strayBytes > 0) this.close();
          resolve(whole.output);
        },
        fail: (error) => {
          settle();
          reject(error);
        },
      };
      signal.addEventListener("abort", abort);
      this.#stream.ref?.();
      this.#stream.write(text);
    });
  }
}

function shellEnded(cause?: unknown): SandboxError {
  const message = "The shell in the sandbox ended before it had answered.";
  return new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true, cause });
}

function replyTooLong(): SandboxError {
  const message = `The sandbox sent a reply of more than ${REPLY_BYTES} bytes.`;
  return new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown" });
}
