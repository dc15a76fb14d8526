import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { SandboxError } from "../../api/sandbox-error.ts";
import { keepTrying } from "../../delivery/backoff.ts";
import { withDeadline } from "../../delivery/deadline.ts";
import { inSpan } from "../../delivery/spans.ts";
import type { SandboxRecord, SandboxSpec } from "../../driver/driver.ts";
import type { Backend } from "../backend.ts";
import { madeWith } from "../list.ts";
import { terminate } from "../terminate.ts";
import { reserveForDelete } from "./reserve.ts";

/** Lets one round serve the creates that failed together, and a process that is about to exit do so. */
const FIRST_PAUSE_MS = 1000;

/** What a create may have left. */
interface Lead {
  /** By then it has ended by itself. */
  readonly endsAt: number;
  /** One try. Says whether that settles it. */
  follow(find: (token: string) => Promise<SandboxRecord[]>, signal: AbortSignal): Promise<boolean>;
}

/** Goes on looking for what failed creates may have left, and deletes it, for as long as the provider is open. */
export class Orphans {
  readonly #backend: Backend;
  readonly #leads = new Set<Lead>();
  #closed = false;
  /** While there are leads: stops the search. */
  #search: AbortController | undefined;
  /** Cuts a long pause short. */
  #news: AbortController | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** A provider may be used again after its close. */
  open(): void {
    this.#closed = false;
  }

  close(): void {
    this.#closed = true;
    this.#leads.clear();
    this.#search?.abort();
    this.#search = undefined;
    this.#news?.abort();
  }

  /** Takes the error that a create ended with, which says whether anything may be left. */
  noteFailure({ token, nameKey, ttlMs }: SandboxSpec, { effect, sandboxId }: SandboxError): void {
    if (sandboxId !== undefined && nameKey === undefined) this.#add(ttlMs, this.#byId(sandboxId, effect === "unknown"));
    else if (sandboxId !== undefined || effect === "unknown") this.#add(ttlMs, this.#byToken(token, undefined));
  }

  /** For a create that has its sandbox, and may have made others. */
  noteTwins(token: string, keptId: string | undefined): void {
    this.#add(this.#backend.traits.maxTtlMs, this.#byToken(token, keptId));
  }

  /** For a sandbox that was stopped while a request that can boot it again may be on its way. */
  noteStopped(id: string): void {
    const backend = this.#backend;
    const calmAt = Date.now() + backend.budgets.readyMs;
    this.#add(backend.traits.maxTtlMs, async (_, signal) => {
      if (Date.now() < calmAt) return false;
      await terminate(backend, id, signal);
      return true;
    });
  }

  /** With `mayReturn`, a request on its way may boot it again, so one delete settles nothing. */
  #byId(id: string, mayReturn: boolean): Lead["follow"] {
    const calmAt = Date.now() + (mayReturn ? this.#backend.budgets.readyMs : 0);
    return async (_, signal) => {
      const isCalm = Date.now() >= calmAt;
      await (mayReturn ? terminate(this.#backend, id, signal) : this.#delete(id, signal));
      return isCalm;
    };
  }

  #byToken(token: string, keptId: string | undefined): Lead["follow"] {
    const backend = this.#backend;
    let seen = false;
    return async (find, signal) => {
      const made = madeWith(backend, token, await find(token));
      seen ||= made.length > 0;
      for (const record of made.filter(({ id, state }) => id !== keptId && state !== "terminated")) {
        if (await reserveForDelete(backend, record, signal)) await this.#delete(record.id, signal);
      }
      return seen || keptId !== undefined;
    };
  }

  async #delete(id: string, signal: AbortSignal): Promise<void> {
    await terminate(this.#backend, id, signal);
    const message = `Sandbox ${id} was left by an earlier create, and has now been deleted.`;
    this.#backend.context.emit({ type: "recovery", operation: "delete", sandboxId: id, message });
  }

  #add(ttlMs: number, follow: Lead["follow"]): void {
    if (this.#closed) return;
    this.#leads.add({ endsAt: Date.now() + ttlMs, follow });
    this.#news?.abort();
    if (this.#search) return;
    this.#search = new AbortController();
    setMaxListeners(0, this.#search.signal);
    void this.#work(this.#search.signal);
  }

  async #work(closing: AbortSignal): Promise<void> {
    while (!closing.aborted && this.#leads.size > 0) await this.#roundsUntilNews(closing).catch(() => {});
    if (!closing.aborted) this.#search = this.#news = undefined;
  }

  async #roundsUntilNews(closing: AbortSignal): Promise<void> {
    await delay(FIRST_PAUSE_MS, undefined, { signal: closing, ref: false });
    this.#news = new AbortController();
    const { tracer } = this.#backend.options;
    const round = (): Promise<void> => this.#round(closing);
    // A round serves many creates, and may come long after them, so it is a trace of its own.
    const traced = tracer && (() => inSpan(tracer, "orphans", { root: true }, (span) => round().finally(span.end)));
    await keepTrying(traced ?? round, {
      pace: "inBackground",
      again: () => this.#leads.size > 0,
      budgetMs: Number.POSITIVE_INFINITY,
      signal: this.#news.signal,
    });
  }

  async #round(signal: AbortSignal): Promise<void> {
    const backend = this.#backend;
    let listing: Promise<SandboxRecord[]> | undefined;
    const find = (token: string): Promise<SandboxRecord[]> => {
      if (!backend.capabilities.list) return backend.findOnce({ token }, signal);
      listing ??= backend.findOnce({}, signal);
      return listing;
    };
    // A round under way does keep the process alive, so it has an end.
    const { requestMs, retryMs } = backend.budgets;
    const settles = (lead: Lead): Promise<boolean> =>
      withDeadline("cleanup", requestMs + retryMs, signal, (deadline) => lead.follow(find, deadline)).catch(
        () => false,
      );
    const follow = async (lead: Lead): Promise<void> => {
      if (Date.now() >= lead.endsAt || (await settles(lead))) this.#leads.delete(lead);
    };
    await Promise.all([...this.#leads].map(follow));
  }
}

const byBackend = new WeakMap<Backend, Orphans>();

export function orphansOf(backend: Backend): Orphans {
  const orphans = byBackend.get(backend) ?? new Orphans(backend);
  byBackend.set(backend, orphans);
  return orphans;
}
