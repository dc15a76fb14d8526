import { amend, asSandboxError, SandboxError } from "../../api/sandbox-error.ts";
import { withDeadline } from "../../delivery/deadline.ts";
import { failureFields } from "../../delivery/failure-fields.ts";
import { type RetryOptions, retryRead } from "../../delivery/retry.ts";
import type { Channel, ChannelLimits, ChannelRequest } from "../../driver/channel.ts";
import type { SandboxStatus } from "../../driver/driver.ts";
import type { DriverContext } from "../../driver/driver-context.ts";
import { randomId } from "../../formats/random-id.ts";
import type { FrameTypesOf, Operation, Operations } from "../protocol.ts";
import type { CallSlots } from "./call-slots.ts";
import { armour, type Frame, garbled, parseFrames, unarmour } from "./reply.ts";
import { type Addressee, folderName, invoke, withGuest } from "./script.ts";

const URGENT = new Set<Operation>(["resolve", "cancel", "keep-alive", "setting-up"]);
/** Their first argument is a job's id. */
const ON_ONE_JOB = new Set<Operation>(["start", "resolve", "poll", "cancel", "input", "keep-alive"]);
const LONGEST_WAIT_MS = 25_000;
const LARGEST_PAGE_BYTES = 2 * 1024 * 1024;

export interface ShellGuestOptions {
  readonly id: string;
  readonly providerName: string;
  readonly context: Pick<DriverContext, "budgets" | "emit">;
  readonly channel: Channel;
  /** Whether the guest may keep its records in /var/tmp. Otherwise they go in /tmp. */
  readonly mayUseVarTmp?: boolean | undefined;
  /**
   * Asks the backend, once, when a failure may mean that the sandbox has ended or is paused. Undefined where the backend
   * cannot tell, so that the channel's word stands.
   */
  readonly lookUp: ((signal: AbortSignal | undefined) => Promise<SandboxStatus>) | undefined;
  /** A call for a generation found a machine with no guest. The call fails as SANDBOX_GONE once this has settled. */
  onBlank?(): Promise<void>;
}

export interface GuestCall<O extends Operation, T> {
  readonly operation: O;
  readonly args: Readonly<Operations[O]["args"]>;
  /** Functions of the guest that the arguments rely on. A guest that lacks one gives UNSUPPORTED. */
  readonly needs?: readonly string[] | undefined;
  /** Throws for a reply that makes no sense, which then counts as lost. */
  parse(frames: Frame<FrameTypesOf<O>>[]): T;
  /** How long the guest may take on purpose. */
  readonly waitMs?: number;
  readonly input?: Buffer;
  /** The operation reads no further than the end of `input`, and then sets `sp_took`. For `directInput` only. */
  readonly direct?: boolean;
  readonly loader?: Loader;
}

/** Replaces the usual loading of the guest, and may explain a reply that has no frames. */
export interface Loader {
  wrap(call: string): string;
  explain(reply: Buffer): SandboxError | undefined;
}

/** Calls the guest's functions over a channel, for one generation of one sandbox. */
export class Link implements Addressee {
  readonly sandboxId: string;
  readonly context: Pick<DriverContext, "budgets" | "emit">;
  readonly limits: ChannelLimits;
  readonly slots: CallSlots;
  readonly generation: string;
  readonly folder: string;
  /** The most that one reply carries of a file or of output. */
  readonly pageBytes: number;
  readonly #options: ShellGuestOptions;

  constructor(options: ShellGuestOptions, slots: CallSlots, generation = "-") {
    this.#options = options;
    this.generation = generation;
    this.sandboxId = options.id;
    this.context = options.context;
    this.limits = options.channel.limits;
    this.slots = slots;
    this.folder = folderName(options.providerName);
    const { replyBytes, binaryReplies } = this.limits;
    this.pageBytes = Math.min(Math.floor(replyBytes * (binaryReplies ? 1 : 0.725)) - 4096, LARGEST_PAGE_BYTES);
  }

  /** A channel may lower its `callMs` as it learns more of its backend. */
  get longestWaitMs(): number {
    const { callMs } = this.limits;
    return Math.min(Math.max(callMs - 4000, callMs / 2), LONGEST_WAIT_MS);
  }

  /** One request. */
  async send<O extends Operation, T>(call: GuestCall<O, T>, signal: AbortSignal | undefined): Promise<T> {
    const { operation } = call;
    const nonce = randomId();
    const timeoutMs = (call.waitMs ?? 0) + this.context.budgets().requestMs;
    const request = { operation, timeoutMs, ...this.#script(call, nonce) };
    const began = performance.now();
    let failure: SandboxError | undefined;
    try {
      const reply = await this.slots.use(URGENT.has(operation), signal, () =>
        withDeadline(operation, timeoutMs, signal, (deadline) => this.#options.channel.run(request, deadline)),
      );
      const frames = this.#decode(Buffer.from(reply.buffer, reply.byteOffset, reply.length), nonce, call.loader);
      await this.#heed(frames[0]?.type, signal);
      return call.parse(frames as Frame<FrameTypesOf<O>>[]);
    } catch (error) {
      failure = await this.#diagnose(asSandboxError(error), signal);
      throw failure;
    } finally {
      const durationMs = performance.now() - began;
      this.context.emit({
        type: "request",
        operation,
        message: `Guest call: ${operation}.`,
        sandboxId: this.sandboxId,
        durationMs,
        ...jobOf(call),
        ...failureFields(failure),
      });
    }
  }

  /** For a call that changes nothing that the caller can see. */
  read<O extends Operation, T>(call: GuestCall<O, T>, signal: AbortSignal | undefined): Promise<T> {
    return retryRead(() => this.send(call, signal), { ...this.retrying(call.operation, signal), ...jobOf(call) });
  }

  retrying(operation: string, signal: AbortSignal | undefined): RetryOptions {
    return { operation, signal, context: this.context, sandboxId: this.sandboxId };
  }

  /** Starts the guest's long-lived helpers, where only the backend can. */
  async launch(signal: AbortSignal | undefined): Promise<void> {
    const { channel } = this.#options;
    const script = withGuest(this, "-", invoke(this, "-", { operation: "launch", args: [] }));
    await this.slots.use(true, signal, () =>
      withDeadline("launch", this.context.budgets().requestMs, signal, async (deadline) =>
        channel.launch?.(script, deadline),
      ),
    );
  }

  #script(call: GuestCall<Operation, unknown>, nonce: string): Pick<ChannelRequest, "script" | "input" | "inputTaken"> {
    const { input, loader } = call;
    const inline = input !== undefined && this.limits.inputBytes === undefined;
    let script = invoke(this, nonce, call);
    if (inline) script = `printf %s '${input.toString("base64")}' | base64 -d | ${script}`;
    if (!loader) script = withGuest(this, nonce, script);
    if (!this.limits.binaryReplies) script = armour(script, nonce);
    const direct = call.direct && { inputTaken: `[ "\${sp_took-}" = ${nonce} ]` };
    return { script: loader?.wrap(script) ?? script, ...(input && !inline && { input, ...direct }) };
  }

  #decode(reply: Buffer, nonce: string, loader: Loader | undefined): Frame[] {
    const { binaryReplies, replyBytes } = this.limits;
    try {
      if (reply.length > replyBytes * 2) throw garbled("is longer than the channel allows");
      return parseFrames(binaryReplies ? reply : unarmour(reply, nonce, replyBytes), nonce);
    } catch (error) {
      throw loader?.explain(reply) ?? error;
    }
  }

  /** The answers that any call can get instead of its own. Each means that the call did nothing. */
  async #heed(type: string | undefined, signal: AbortSignal | undefined): Promise<void> {
    if (type === "unsupported") {
      const message = "The sandbox was made by a newer sandport. Upgrade to that version.";
      throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
    }
    if (type === "unknown") {
      const message = `Sandbox ${this.sandboxId} was made by an older release of sandport, which cannot do this. A new sandbox can.`;
      throw new SandboxError("UNSUPPORTED", message, { effect: "none" });
    }
    // To a caller that asks which sandbox this is, the rest are answers like any other.
    if (this.generation === "-") return;
    if (type === "blank") await this.#options.onBlank?.().catch(() => {});
    if (type === "blank" || type === "replaced") throw new NotThatSandbox(this, type);
    if (type !== "dormant") return;
    const cause = await this.launch(signal).catch((error: unknown) => error);
    const message = "The guest could not start its supervision. The sandbox may be out of processes, memory or disk.";
    throw new SandboxError("GUEST_REFUSED", message, { effect: "none", retryable: true, cause });
  }

  /** A backend's word that a sandbox is gone or silent stands only if a lookup agrees. */
  async #diagnose(error: SandboxError, signal: AbortSignal | undefined): Promise<SandboxError> {
    const { sandboxId } = this;
    const { lookUp } = this.#options;
    const doubtful = error.code === "SANDBOX_GONE" || error.code === "SANDBOX_UNREACHABLE";
    if (!doubtful || !lookUp || error instanceof NotThatSandbox) return amend(error, { sandboxId });
    const { state, endReason } = await lookUp(signal).catch((): SandboxStatus => ({ state: "unknown" }));
    const details = { effect: error.effect, cause: error.cause ?? error, sandboxId };
    const gone = endReason === undefined ? "is gone" : `is gone: ${endReason}`;
    if (state === "terminated")
      return new SandboxError("SANDBOX_GONE", `Sandbox ${sandboxId} ${gone}. Create another.`, details);
    if (state === "paused")
      return new SandboxError("SANDBOX_PAUSED", `Sandbox ${sandboxId} is paused. Resume it first.`, details);
    if (error.code === "SANDBOX_UNREACHABLE") return amend(error, { sandboxId });
    return new SandboxError("SANDBOX_UNREACHABLE", `Sandbox ${sandboxId} did not answer.`, {
      ...details,
      retryable: true,
    });
  }
}

function jobOf({ operation, args }: GuestCall<Operation, unknown>): { jobId?: string } {
  return ON_ONE_JOB.has(operation) ? { jobId: String(args[0]) } : {};
}

/** The machine answered, so no lookup could say more. */
class NotThatSandbox extends SandboxError {
  constructor({ sandboxId, folder }: Addressee, answer: "blank" | "replaced") {
    const message =
      answer === "replaced"
        ? `Sandbox ${sandboxId} is gone: the machine behind it has been replaced or set up anew. Create another.`
        : `Sandbox ${sandboxId} has lost sandport's records, with its jobs, keys and env. Either a command removed ` +
          `${folder} from /var/tmp or /tmp, or the machine has ended or been replaced. ` +
          "getOrCreate by name sets a machine that still runs up again, with its files. Otherwise terminate it, and create another.";
    super("SANDBOX_GONE", message, { effect: "none" });
  }
}
