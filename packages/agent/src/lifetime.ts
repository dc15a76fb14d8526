import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import { endProcesses, type Processes } from "./commands/end-processes.ts";
import { randomId } from "./random-id.ts";
import { Refusal } from "./refusal.ts";
import type { ExtendRequest, Terms } from "./requests.ts";
import type { Settings } from "./settings.ts";

/** This variable marks the processes that have to end with the lifetime. */
const TAG = "SANDPORT_AGENT_BOOT";
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const term = z.object({
  tag: z.string(),
  /** By this machine's clock. The other times are by its clients', which may differ. */
  endsAt: z.number(),
  createdAt: z.number(),
  expiresAt: z.number(),
  maxTtlMs: z.nullish(z.number()),
  idleTimeoutMs: z.nullish(z.number()),
});
type Term = z.infer<typeof term>;

/** How long the sandbox lives, on a platform that leaves that to the agent. It outlasts a restart of the agent. */
export class Lifetime {
  state: "unset" | "running" | "over" = "unset";
  readonly #settings: Settings;
  readonly #onEnd: () => void;
  #term: Term | undefined;

  constructor(settings: Settings, onEnd: () => void) {
    this.#settings = settings;
    this.#onEnd = onEnd;
    const inherited = this.#readHandover();
    if (inherited) this.#run(inherited);
  }

  /** For the environment of every command. */
  get variables(): Record<string, string> {
    if (!this.#term) return {};
    const { tag, idleTimeoutMs } = this.#term;
    return { [TAG]: tag, ...(idleTimeoutMs && { SANDPORT_ACTIVITY_FILE: activityFile(tag) }) };
  }

  /** Those that commands have started. */
  get processes(): Processes {
    return this.#settings.ownsContainer ? "all" : { variable: `${TAG}=${this.#term?.tag}` };
  }

  get expiresAt(): number | undefined {
    return this.#term?.expiresAt;
  }

  /** The first lifetime holds, so a repeat is harmless. */
  begin(ttlMs: number, terms: Terms | null | undefined): void {
    if (this.state !== "unset") return;
    const now = Date.now();
    const granted = { createdAt: now, expiresAt: now + ttlMs, ...terms, endsAt: now + ttlMs, tag: randomId() };
    this.#writeHandover(granted);
    this.#run(granted);
  }

  /** Gives the expiry that then holds. */
  extend({ now, ttlMs, maxTtlMs }: ExtendRequest): number {
    const held = this.#term;
    if (!held) throw new Refusal("SANDBOX_EXPIRED", "This machine has no lifetime to extend.");
    const expiresAt = Math.min(now + ttlMs, held.createdAt + Math.min(maxTtlMs, held.maxTtlMs ?? maxTtlMs));
    if (expiresAt > held.expiresAt) {
      Object.assign(held, { expiresAt, endsAt: Math.max(held.endsAt, Date.now() + expiresAt - now) });
      this.#writeHandover(held);
    }
    try {
      if (held.idleTimeoutMs) utimesSync(activityFile(held.tag), new Date(), new Date());
    } catch {
      // Without the file, the sandbox is not idle.
    }
    return held.expiresAt;
  }

  #run(held: Term): void {
    this.state = "running";
    this.#term = held;
    const look = (): void => {
      const leftMs = Math.min(held.endsAt - Date.now(), timeUntilIdle(held));
      if (leftMs > 0) return void setTimeout(look, Math.min(leftMs, LONGEST_TIMER_MS));
      this.state = "over";
      // An agent that follows this one must not take an idle sandbox up again.
      this.#writeHandover({ ...held, endsAt: 0 });
      endProcesses(this.processes);
      this.#onEnd();
    };
    setTimeout(look);
  }

  /** If this fails, the next agent has no lifetime and does not say that it is busy, so the machine goes once idle. */
  #writeHandover(granted: Term): void {
    const { handoverFile } = this.#settings;
    try {
      if (handoverFile) writeFileSync(handoverFile, JSON.stringify(granted));
    } catch {}
  }

  #readHandover(): Term | undefined {
    const { handoverFile, isRestart } = this.#settings;
    try {
      return isRestart && handoverFile ? term.parse(JSON.parse(readFileSync(handoverFile, "utf8"))) : undefined;
    } catch {
      return undefined;
    }
  }
}

function activityFile(tag: string): string {
  return `/dev/shm/.sandport-activity-${tag}`;
}

/** The guest makes the file, and touches it at every call and while any job runs. */
function timeUntilIdle({ tag, idleTimeoutMs }: Term): number {
  if (!idleTimeoutMs) return Number.POSITIVE_INFINITY;
  try {
    return idleTimeoutMs - Math.max(Date.now() - statSync(activityFile(tag)).mtimeMs, 0);
  } catch {
    return idleTimeoutMs;
  }
}
