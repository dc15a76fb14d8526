import { abortedError, amend, messageOf, SandboxError } from "../../api/sandbox-error.ts";
import { withDeadline } from "../../delivery/deadline.ts";
import { forgetRecent, markRecent } from "./recent-pools.ts";
import { Shell, type ShellStream } from "./shell.ts";
import type { ExplainSilence } from "./silence.ts";

/** Starts one `sh` in the sandbox. A SandboxError keeps its code; anything else counts as SANDBOX_UNREACHABLE. */
export type OpenShell = (signal: AbortSignal) => Promise<ShellStream>;

export interface PoolSettings {
  readonly sandboxId: string | undefined;
  readonly shells: number;
  readonly idleMs: number;
  readonly explainSilence: ExplainSilence | undefined;
}

interface Waiter {
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
  resolve(shell: Shell): void;
  reject(error: SandboxError): void;
}

/** Lends shells. A caller who finds none idle gets whichever comes first: a new one, or one that is given back. */
export class ShellPool {
  readonly #open: OpenShell;
  readonly #settings: PoolSettings;
  readonly #shells = new Set<Shell>();
  /** The most recently used comes last, and is lent first, so that the others can age. */
  #idle: { shell: Shell; since: number }[] = [];
  readonly #waiters = new Set<Waiter>();
  #opening = 0;
  #trimTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(open: OpenShell, settings: PoolSettings) {
    this.#open = open;
    this.#settings = settings;
  }

  /** Nothing has been sent when this fails, so its errors have no effect. */
  async borrow(signal: AbortSignal, timeoutMs: number): Promise<Shell> {
    if (signal.aborted) throw abortedError(signal);
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      if (idle.shell.usable) return idle.shell;
      idle.shell.close();
    }
    return new Promise((resolve, reject) => {
      const abort = (): void => waiter.reject(abortedError(signal));
      const leaving =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T): void => {
          this.#waiters.delete(waiter);
          signal.removeEventListener("abort", abort);
          settle(outcome);
        };
      const waiter: Waiter = { signal, timeoutMs, resolve: leaving(resolve), reject: leaving(reject) };
      signal.addEventListener("abort", abort);
      this.#waiters.add(waiter);
      this.#grow();
    });
  }

  giveBack(shell: Shell): void {
    const [waiter] = this.#waiters;
    if (shell.usable && waiter) waiter.resolve(shell);
    else if (!shell.usable || this.#closed) shell.close();
    else {
      this.#idle.push({ shell, since: performance.now() });
      markRecent(this.#settings.sandboxId, this);
      this.#trimLater();
    }
  }

  /** For a shell that has closed or will not come back. Another may take its place. */
  forget(shell: Shell): void {
    this.#idle = this.#idle.filter((idle) => idle.shell !== shell);
    if (this.#shells.delete(shell)) this.#grow();
  }

  closeIdle(): void {
    forgetRecent(this.#settings.sandboxId, this);
    clearTimeout(this.#trimTimer);
    this.#trimTimer = undefined;
    for (const { shell } of this.#idle) shell.close();
  }

  /** Calls under way finish. From now on no shell is kept. */
  close(): void {
    this.#closed = true;
    this.closeIdle();
  }

  #grow(): void {
    while (this.#opening < this.#waiters.size && this.#shells.size + this.#opening < this.#settings.shells) {
      void this.#openFor([...this.#waiters][this.#opening++] as Waiter);
    }
  }

  async #openFor(waiter: Waiter): Promise<void> {
    let shell: Shell | undefined;
    try {
      shell = await withDeadline("a new shell", waiter.timeoutMs, waiter.signal, (signal) => this.#start(signal));
      this.#shells.add(shell);
    } catch (error) {
      waiter.reject(amend(error as SandboxError, { effect: "none" }));
    }
    this.#opening--;
    if (shell?.usable) this.giveBack(shell);
    else if (shell) this.#shells.delete(shell);
    this.#grow();
  }

  async #start(signal: AbortSignal): Promise<Shell> {
    let shell: Shell | undefined;
    try {
      shell = new Shell(await this.#open(signal), (closed) => this.forget(closed));
      await shell.greet(signal, this.#settings.explainSilence);
      if (!shell.usable) throw new Error("it wrote output that nothing had asked for.");
      return shell;
    } catch (cause) {
      shell?.close();
      if (SandboxError.is(cause)) throw cause;
      const message = `No shell could be opened in the sandbox: ${messageOf(cause)}`;
      throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", retryable: true, cause });
    }
  }

  #trimLater(): void {
    const [oldest] = this.#idle;
    if (!oldest || this.#trimTimer) return;
    const leftMs = oldest.since + this.#settings.idleMs - performance.now();
    this.#trimTimer = setTimeout(() => this.#trim(), Math.max(leftMs, 1)).unref();
  }

  #trim(): void {
    this.#trimTimer = undefined;
    const unusedSince = performance.now() - this.#settings.idleMs;
    for (const { shell, since } of this.#idle) if (since <= unusedSince) shell.close();
    if (this.#idle.length === 0) forgetRecent(this.#settings.sandboxId, this);
    this.#trimLater();
  }
}
