import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { abortedError, amend, SandboxError } from "../../api/sandbox-error.ts";
import type { ChannelRequest, HeldScript, HoldRequest } from "../channel.ts";
import { ALL_TAKEN, directCall, GO, gatedCall, greeting, lastCall, plainCall } from "./framing.ts";
import { Reply } from "./reply.ts";
import { type ExplainSilence, watchSilence } from "./silence.ts";

/**
 * A running `sh` with no terminal: writes are its standard input, reads its standard output, both byte for byte. It ends
 * when the shell does, and destroying it closes the shell's input. A `net.Socket` is one as it stands.
 */
export interface ShellStream extends Duplex {
  /** Called as a call begins. */
  ref?(): unknown;
  /** Called as a call ends. Without it, an idle shell keeps the process alive. */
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
    { script, input, inputTaken }: ChannelRequest,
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
      if (!inputTaken) return await this.#exchange(gatedCall(script, input?.length ?? 0, ready, end), reply, signal);
      const output = await this.#exchange(directCall(script, inputTaken, ready, end), reply, signal);
      if (output.at(-1) !== ALL_TAKEN.charCodeAt(0)) this.close();
      return output.subarray(0, -1);
    } catch (error) {
      stopWatching?.();
      throw opened ? error : amend(error as SandboxError, { effect: "none" });
    }
  }

  /** Gives the shell over to a script for good. A failure has no effect. */
  async hold(request: HoldRequest, signal: AbortSignal, explain: ExplainSilence | undefined): Promise<HeldScript> {
    const ready = randomUUID();
    const stream = this.#stream;
    try {
      await this.#exchange(lastCall(request.script, ready), new Reply(ready), signal).finally(this.#watch(explain));
      if (!this.usable) throw shellEnded();
    } catch (error) {
      this.close();
      throw amend(error as SandboxError, { effect: "none" });
    }
    this.#reader = { take: request.onOutput, fail: request.onEnd };
    stream.write(GO);
    return {
      write(parts) {
        stream.cork();
        for (const part of parts) stream.write(part);
        stream.uncork();
      },
      keepProcessAlive: (keep) => void (keep ? stream.ref?.() : stream.unref?.()),
      close: () => this.close(),
    };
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
