/** How long a refusal of what used to be allowed is put down to a restart, and not to a Role that was withdrawn. */
export const DOUBT_MS = 30_000;

/** An API server that is starting answers before it has read the Roles, and until then RBAC refuses everything. */
export class PastGrants {
  /** For each action that has been allowed, when the refusals since then began. */
  readonly #refusedSince = new Map<string, number | undefined>();

  /** Takes every reply's status. True if it is a refusal that is worth another try. */
  isDoubtful(action: string, status: number): boolean {
    if (status < 300 || status === 404) this.#refusedSince.set(action, undefined);
    if (status !== 403 || !this.#refusedSince.has(action)) return false;
    const since = this.#refusedSince.get(action) ?? performance.now();
    this.#refusedSince.set(action, since);
    return performance.now() - since < DOUBT_MS;
  }
}
