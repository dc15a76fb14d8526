import { withDeadline } from "../../delivery/deadline.ts";
import { type RetryOptions, retryRead } from "../../delivery/retry.ts";
import type { ChannelLimits } from "../../drivers/channel.ts";
import type { DriverContext } from "../../drivers/driver-context.ts";
import { amend, asSandboxError, SandboxError } from "../../errors/sandbox-error.ts";
import type { ShellGuestOptions } from "../shell-guest.ts";
import type { CallSlots } from "./call-slots.ts";
import { type Word, words } from "./quote.ts";
import { randomId } from "./random-id.ts";
import { armour, type Frame, garbled, parseFrames, unarmour } from "./reply.ts";

/** A sandbox keeps the guest that made it, so a later client must go on speaking this version to it. */
const CALL_VERSION = 1;
const URGENT = new Set(["resolve", "cancel", "keep-alive"]);
const LONGEST_WAIT_MS = 25_000;
const LARGEST_PAGE_BYTES = 2 * 1024 * 1024;

export interface GuestCall<T> {
  readonly operation: string;
  readonly args: readonly Word[];
  /** Throws for a reply that makes no sense, which then counts as lost. */
  parse(frames: Frame[]): T;
  /** How long the guest may take on purpose. */
  readonly waitMs?: number;
  readonly input?: Buffer;
  /** Replaces the usual loading of the guest, and may explain a reply that has no frames. */
  readonly loader?: { wrap(call: string): string; explain(reply: Buffer): SandboxError | undefined };
}

/** Calls the guest's functions over a channel, for one generation of one sandbox. */
export class Link {
  readonly sandboxId: string;
  readonly context: DriverContext;
  readonly limits: ChannelLimits;
  readonly slots: CallSlots;
  /** The guest's folder. It has the provider's name, so that an emulated sandbox can live inside a local one. */
  readonly home: string;
  /** The most that one reply carries of a file or of output. */
  readonly pageBytes: number;
  readonly longestWaitMs: number;
  readonly #options: ShellGuestOptions;
  readonly #generation: string;

  constructor(options: ShellGuestOptions, slots: CallSlots, generation = "-") {
    this.#options = options;
    this.#generation = generation;
    this.sandboxId = options.id;
    this.context = options.context;
    this.limits = options.channel.limits;
    this.slots = slots;
    this.home = `/tmp/.sandport-${options.providerName.replace(/\W/g, "-")}`;
    const { replyBytes, binaryReplies, callMs } = this.limits;
    this.pageBytes = Math.min(Math.floor(replyBytes * (binaryReplies ? 1 : 0.725)) - 4096, LARGEST_PAGE_BYTES);
    this.longestWaitMs = Math.min(Math.max(callMs - 4000, callMs / 2), LONGEST_WAIT_MS);
  }

  /** One request. */
  async send<T>(call: GuestCall<T>, signal: AbortSignal | undefined): Promise<T> {
    const { operation } = call;
    const nonce = randomId();
    const timeoutMs = (call.waitMs ?? 0) + this.context.budgets().requestMs;
    const request = { operation, timeoutMs, ...this.#script(call, nonce) };
    const began = performance.now();
    try {
      const reply = await this.slots.use(URGENT.has(operation), signal, () =>
        withDeadline(operation, timeoutMs, signal, (deadline) => this.#options.channel.run(request, deadline)),
      );
      const frames = this.#decode(Buffer.from(reply.buffer, reply.byteOffset, reply.length), nonce, call);
      if (this.#generation !== "-") await this.#heed(frames[0]?.type, signal);
      return call.parse(frames);
    } catch (error) {
      throw await this.#diagnose(asSandboxError(error), signal);
    } finally {
      const durationMs = performance.now() - began;
      this.context.emit({
        type: "request",
        operation,
        message: `Guest call: ${operation}.`,
        sandboxId: this.sandboxId,
        durationMs,
      });
    }
  }

  /** For a call that changes nothing that the caller can see. */
  read<T>(call: GuestCall<T>, signal: AbortSignal | undefined): Promise<T> {
    return retryRead(() => this.send(call, signal), this.retrying(call.operation, signal));
  }

  retrying(operation: string, signal: AbortSignal | undefined): RetryOptions {
    return { operation, signal, context: this.context, sandboxId: this.sandboxId };
  }

  /** Starts the guest's long-lived helpers, where only the backend can. */
  async launch(signal: AbortSignal | undefined): Promise<void> {
    const { channel } = this.#options;
    const script = this.#loaded(this.#invocation("launch", [], randomId()), "-");
    await this.slots.use(true, signal, () =>
      withDeadline("launch", this.context.budgets().requestMs, signal, async (deadline) =>
        channel.launch?.(script, deadline),
      ),
    );
  }

  #invocation(operation: string, args: readonly Word[], nonce: string): string {
    const name = operation.replace("-", "_");
    return `sp_call ${words(CALL_VERSION, nonce, this.sandboxId, this.#generation, name, ...args)}`;
  }

  /** A reused shell still has the guest's functions. */
  #loaded(invocation: string, nonce: string): string {
    const { home } = this;
    return `if [ "$sp_home" = ${home} ] || { [ -r ${home}/guest.sh ] && sp_home=${home} && . ${home}/guest.sh; }
then ${invocation}
else printf '\\036%s %s\\n' ${nonce} blank ${nonce} finished; fi`;
  }

  #script(call: GuestCall<unknown>, nonce: string): { script: string; input?: Buffer } {
    const { input, loader } = call;
    const inline = input !== undefined && this.limits.inputBytes === undefined;
    let script = this.#invocation(call.operation, call.args, nonce);
    if (inline) script = `printf %s '${input.toString("base64")}' | base64 -d | ${script}`;
    if (!loader) script = this.#loaded(script, nonce);
    if (!this.limits.binaryReplies) script = armour(script, nonce);
    return { script: loader?.wrap(script) ?? script, ...(input && !inline && { input }) };
  }

  #decode(reply: Buffer, nonce: string, { loader }: GuestCall<unknown>): Frame[] {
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
    if (type === "blank") await this.#options.onBlank?.().catch(() => {});
    if (type === "blank" || type === "replaced") throw new Replaced(this.sandboxId);
    if (type === "unsupported") {
      const message = "The sandbox was made by a newer sandport. Upgrade to that version.";
      throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
    }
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
    if (!doubtful || !lookUp || error instanceof Replaced) return amend(error, { sandboxId });
    const state = await lookUp(signal).catch(() => "unknown");
    const details = { effect: error.effect, cause: error.cause ?? error, sandboxId };
    if (state === "terminated")
      return new SandboxError("SANDBOX_GONE", `Sandbox ${sandboxId} is gone. Create another.`, details);
    if (state === "paused")
      return new SandboxError("SANDBOX_PAUSED", `Sandbox ${sandboxId} is paused. Resume it first.`, details);
    if (error.code === "SANDBOX_UNREACHABLE") return amend(error, { sandboxId });
    return new SandboxError("SANDBOX_UNREACHABLE", `Sandbox ${sandboxId} did not answer.`, {
      ...details,
      retryable: true,
    });
  }
}

class Replaced extends SandboxError {
  constructor(sandboxId: string) {
    const message = `Sandbox ${sandboxId} is gone: the machine behind it has ended or been replaced. Create another.`;
    super("SANDBOX_GONE", message, { effect: "none" });
  }
}
