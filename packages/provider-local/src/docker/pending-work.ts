/** The latest work of one kind that is under way for each sandbox, for other calls to wait out. */
export class PendingWork {
  readonly #byId = new Map<string, Promise<unknown>>();

  /** Gives `work` back. */
  track<T>(id: string, work: Promise<T>): Promise<T> {
    const forget = (): unknown => this.#byId.get(id) === settled && this.#byId.delete(id);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.#byId.set(id, settled);
    return work;
  }

  /** Never fails. Undefined when nothing is under way. */
  of(id: string): Promise<unknown> | undefined {
    return this.#byId.get(id);
  }

  all(): Promise<unknown> {
    return Promise.all(this.#byId.values());
  }
}
