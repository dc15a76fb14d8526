import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { unreachableError } from "../api/state-errors.ts";
import { poll } from "../delivery/poll.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { GuestIdentity, GuestSetup } from "../driver/guest.ts";
import { askGuest, type Extension } from "./ask-guest.ts";
import type { Backend } from "./backend.ts";

type Signal = AbortSignal | undefined;

interface InitOptions {
  readonly signal: Signal;
  /** Default `readyMs`. */
  readonly budgetMs?: number | undefined;
  /** The reply to create. If that is not yet running, the backend is asked how its start is going. */
  readonly made?: SandboxRecord | undefined;
}

/** Asks the guest of a new or restarted machine until it answers. */
export async function initGuest(
  backend: Backend,
  id: string,
  setup: GuestSetup,
  { signal, budgetMs = backend.budgets.readyMs, made }: InitOptions,
): Promise<GuestIdentity> {
  const start = made && made.state !== "running" ? new SlowStart(backend, id, signal) : undefined;
  await start?.waitOut(made);
  try {
    const asking = { operation: "init", id, budgetMs, signal, extension: start } as const;
    return await askGuest(backend, asking, (guest, deadline) => guest.init(setup, deadline));
  } catch (error) {
    if (start?.verdict) throw start.verdict;
    const failure = asSandboxError(error);
    const cause = failure.cause ?? failure;
    if (failure.code === "SANDBOX_GONE") throw unreachableError(id, "ended before it answered.", cause);
    if (!failure.retryable) throw failure;
    const problem = `did not answer within readyMs (${backend.budgets.readyMs} ms). The last try: ${failure.message}`;
    throw unreachableError(id, problem, cause);
  }
}

/** Follows a machine through the slow steps of its start, which have a budget of their own. */
class SlowStart implements Extension {
  /** Why there is no use in asking its guest again. */
  verdict: SandboxError | undefined;
  readonly longestMs: number;
  readonly #backend: Backend;
  readonly #id: string;
  readonly #signal: Signal;
  #spentMs = 0;
  #step: string | undefined;

  constructor(backend: Backend, id: string, signal: Signal) {
    this.#backend = backend;
    this.#id = id;
    this.#signal = signal;
    this.longestMs = backend.budgets.startMs;
  }

  /** Gives the time that it waited. */
  async waitOut(known?: SandboxRecord): Promise<number> {
    if (this.#isPast(known ?? (await this.#record()))) return 0;
    const since = performance.now();
    const check = async (): Promise<true | undefined> => this.#isPast(await this.#record()) || undefined;
    if (!(await poll(check, { timeoutMs: this.longestMs - this.#spentMs, signal: this.#signal }))) {
      const problem = `did not start within startMs (${this.longestMs} ms). Its last step: ${this.#step}`;
      this.#giveUp(unreachableError(this.#id, problem));
    }
    const waitedMs = performance.now() - since;
    this.#spentMs += waitedMs;
    return waitedMs;
  }

  /** A look that fails says nothing new. */
  async #record(): Promise<Pick<SandboxRecord, "failure" | "progress"> | undefined> {
    const call = { operation: "get", sandboxId: this.#id, signal: this.#signal };
    return this.#backend
      .call(call, (deadline) => this.#backend.driver.get(this.#id, deadline))
      .catch((error: unknown) => {
        if (SandboxError.is(error, "ABORTED")) throw error;
        return { progress: this.#step };
      });
  }

  #isPast({ failure, progress }: Pick<SandboxRecord, "failure" | "progress"> = {}): boolean {
    if (failure) this.#giveUp(failure);
    if (progress !== undefined && progress !== this.#step) {
      this.#backend.context.emit({ type: "progress", operation: "create", sandboxId: this.#id, message: progress });
    }
    this.#step = progress;
    return progress === undefined;
  }

  #giveUp(verdict: SandboxError): never {
    this.verdict = verdict;
    throw verdict;
  }
}
