const LONGEST_DELAY_MS = 1000;

/** Requests that the service sees though nobody waits for their replies: late ones and duplicates. */
export class Strays {
  readonly #held = new Map<() => Promise<unknown>, NodeJS.Timeout>();
  readonly #running = new Set<Promise<unknown>>();

  run(deliver: () => Promise<unknown>): void {
    const running: Promise<unknown> = deliver()
      .catch(() => {})
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  hold(deliver: () => Promise<unknown>): void {
    this.#held.set(
      deliver,
      setTimeout(() => this.#release(deliver), LONGEST_DELAY_MS),
    );
  }

  /** Gives a function that delivers whatever is held now, for a request to call once it has overtaken them. */
  overtake(): () => void {
    const overtaken = [...this.#held.keys()];
    return () => {
      for (const deliver of overtaken) this.#release(deliver);
    };
  }

  async settle(): Promise<void> {
    this.overtake()();
    await Promise.all(this.#running);
  }

  discard(): void {
    for (const timer of this.#held.values()) clearTimeout(timer);
    this.#held.clear();
  }

  #release(deliver: () => Promise<unknown>): void {
    clearTimeout(this.#held.get(deliver));
    if (this.#held.delete(deliver)) this.run(deliver);
  }
}
