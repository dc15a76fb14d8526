import { unsupported } from "../api/parse-input.ts";
import { asSandboxError, messageOf, SandboxError } from "../api/sandbox-error.ts";
import { execute } from "../commands/follow.ts";
import type { CommandHost } from "../commands/host.ts";
import { parseCommand } from "../commands/job-spec.ts";
import { type JobPage, UNTIL_OUTPUT } from "../commands/output.ts";
import { Bypass } from "./bypass.ts";
import { encodeFrame, type Frame, FrameDecoder, WINDOW_BYTES } from "./frames.ts";
import { relayProgram } from "./relay-program.ts";

/** The exit code of `relays/relay.sh` in an image that has nothing to connect with. */
const NO_MEANS = 69;
const QUOTED_CHARACTERS = 500;
/** A relay that has carried this much is worth a stream of its own. */
const BULK_BYTES = 2 * 1024 * 1024;

/**
 * The job that joins its input and output to ports. It is attended, so it does not outlast this process for long.
 * Under bulk, its frames move to a bypass where there can be one: first its output, and then its input.
 */
export class Relay {
  readonly #host: CommandHost;
  readonly #jobId: string;
  readonly #pages: AsyncGenerator<JobPage>;
  readonly #stopping = new AbortController();
  readonly #decoder = new FrameDecoder();
  readonly #onFrame: (frame: Frame) => void;
  #stderr = "";
  #ready = false;
  #bytesUntilBypass = Number.POSITIVE_INFINITY;
  #bypass: Bypass | undefined;
  /** How far the move to the bypass has come. */
  #move: "none" | "asked" | "output" | "both" = "none";
  #bypassFailure: SandboxError | undefined;

  static async start(host: CommandHost, onFrame: (frame: Frame) => void): Promise<Relay> {
    const relay = new Relay(host, onFrame);
    try {
      while (!relay.#ready) await relay.read();
      return relay;
    } catch (error) {
      await relay.stop();
      throw error;
    }
  }

  private constructor(host: CommandHost, onFrame: (frame: Frame) => void) {
    const { script, env } = relayProgram(WINDOW_BYTES);
    const { spec } = parseCommand("start", script, { cwd: "/", env, openStdin: true });
    this.#host = host;
    this.#jobId = spec.id;
    this.#onFrame = onFrame;
    this.#pages = execute(host, { ...spec, attended: true }, { ...UNTIL_OUTPUT, paces: true }, this.#stopping.signal);
  }

  /** It has been asked to divert its output, which goes nowhere until its answer has been read. */
  get owesAnswer(): boolean {
    return this.#move === "asked";
  }

  async write(frames: readonly Frame[]): Promise<void> {
    const bypass = this.#bypass;
    for (const { data } of frames) this.#count(data);
    if (!bypass || this.#move === "asked") return this.#writeToJob(frames);
    if (this.#move === "none") {
      // One that has ended by now was never used, so nothing is lost with it.
      if (bypass.ended) return this.#writeToJob(frames);
      this.#move = "asked";
      const data = Buffer.from(bypass.folder);
      return this.#writeToJob([...frames, { kind: "data", id: 0, number: data.length, data }, aboutRelay("divert")]);
    }
    // A stream takes bytes though the sandbox is paused or the relay has ended. A new connection must learn of that.
    if (this.#move === "output") await this.#writeToJob([aboutRelay("switch")]);
    else if (frames.some(({ kind }) => kind === "open")) await this.#writeToJob([]);
    this.#move = "both";
    // As a job that has ended would answer.
    if (bypass.ended) throw new SandboxError("CONFLICT", this.#bypassLost().message, { effect: "none" });
    bypass.write(frames.flatMap(encodeFrame));
  }

  /** Waits a while for frames, which go to `onFrame`. Those from a bypass go there unasked too. */
  async read(): Promise<void> {
    if (this.#bypass && (this.#move === "output" || this.#move === "both")) {
      if (this.#bypass.ended) throw this.#bypassLost();
      return this.#bypass.news();
    }
    const next = await this.#pages.next();
    if (next.done) throw this.#broken("has ended");
    const { pieces, end } = next.value;
    for (const { type, data, skippedBytes } of pieces) {
      const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
      if (type === "stderr") this.#stderr = `${this.#stderr}${bytes}`.slice(-QUOTED_CHARACTERS);
      else if (skippedBytes > 0) throw this.#broken("lost some of its output. The sandbox's disk may be full");
      else this.#receive(bytes);
    }
    if (!end || pieces.some(({ type }) => type === "stdout")) return;
    if (end.exitCode !== NO_MEANS) throw this.#broken(`has ended (${end.exitCode ?? end.status})`);
    throw unsupported("fetch() and forward() need python3, node, bash or busybox's nc. Install one in the image.");
  }

  /** Never fails: a job that cannot be cancelled is abandoned. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#pages.return(undefined).catch(() => {});
  }

  #writeToJob(frames: readonly Frame[]): Promise<void> {
    return this.#host.guest.jobs.write(this.#jobId, Buffer.concat(frames.flatMap(encodeFrame)), this.#stopping.signal);
  }

  #receive(bytes: Buffer): void {
    for (const frame of this.#decode(bytes)) {
      this.#count(frame.data);
      if (frame.kind === "ready" && !this.#ready) {
        this.#ready = true;
        if (frame.number === 1) this.#bytesUntilBypass = BULK_BYTES;
      } else if (frame.kind === "divert" && this.#move === "asked") {
        this.#move = "output";
        this.#bypass?.join((chunk) => this.#receiveFromBypass(chunk));
      } else if (!this.#stopping.signal.aborted) this.#onFrame(frame);
    }
  }

  #receiveFromBypass(chunk: Buffer): void {
    try {
      this.#receive(chunk);
    } catch (error) {
      this.#bypassFailure = asSandboxError(error);
      this.#bypass?.close();
    }
  }

  #count(data: Buffer | undefined): void {
    this.#bytesUntilBypass -= data?.length ?? 0;
    if (this.#bytesUntilBypass > 0) return;
    this.#bytesUntilBypass = Number.POSITIVE_INFINITY;
    void Bypass.open(this.#host.guest, this.#stopping.signal).then((bypass) => {
      this.#bypass = bypass;
    });
  }

  #decode(bytes: Buffer): Frame[] {
    try {
      return [...this.#decoder.add(bytes)];
    } catch (error) {
      throw this.#broken(`cannot be understood: ${messageOf(error)}`);
    }
  }

  #bypassLost(): SandboxError {
    return this.#bypassFailure ?? this.#broken("has ended, or its stream was cut");
  }

  #broken(how: string): SandboxError {
    const message = `The job that carries connections into the sandbox ${how}. ${this.#stderr}`.trim();
    const { sandboxId } = this.#host;
    return new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true, sandboxId });
  }
}

function aboutRelay(kind: Frame["kind"]): Frame {
  return { kind, id: 0, number: 0 };
}
