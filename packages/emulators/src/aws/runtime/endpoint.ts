import type { RuntimeSettings } from "./configuration.ts";

/** An endpoint that lags catches up once it has been read twice, or else after this long. */
const LONGEST_LAG_MS = 5000;

export interface Version {
  readonly version: number;
  readonly settings: RuntimeSettings;
}

/** A runtime's DEFAULT endpoint, through which every invoke goes. */
export class Endpoint {
  /** The version that new machines get. */
  live: Version | undefined;
  /** While set, the endpoint takes no new version. */
  failureReason: string | undefined;
  #next: { readonly target: Version; readonly timer: NodeJS.Timeout; reads: number } | undefined;

  get isMoving(): boolean {
    return this.#next !== undefined;
  }

  moveTo(target: Version, lags: boolean): void {
    this.#next = { target, timer: setTimeout(() => this.#arrive(), LONGEST_LAG_MS).unref(), reads: 0 };
    if (!lags) this.#arrive();
  }

  /** At the first read of an update it has not begun to move, and so is READY with the old version. */
  describe(): object {
    const { live, failureReason } = this;
    const next = this.#next;
    const [moving, failed] = live ? ["UPDATING", "UPDATE_FAILED"] : ["CREATING", "CREATE_FAILED"];
    const versions = { name: "DEFAULT", liveVersion: live && String(live.version) };
    if (!next) return { ...versions, status: failureReason ? failed : "READY", failureReason };
    if (++next.reads === 1) return { ...versions, status: live ? "READY" : moving };
    this.#arrive();
    return { ...versions, status: moving, targetVersion: String(next.target.version) };
  }

  #arrive(): void {
    clearTimeout(this.#next?.timer);
    if (!this.failureReason) this.live = this.#next?.target;
    this.#next = undefined;
  }
}
