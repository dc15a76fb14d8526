/** A map that does not keep its values alive, and drops a key once its value has been collected. */
export class WeakValues<Key, Value extends object> {
  readonly #entries = new Map<Key, WeakRef<Value>>();
  readonly #collected = new FinalizationRegistry<Key>((key) => {
    if (this.get(key) === undefined) this.#entries.delete(key);
  });

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.deref();
  }

  set(key: Key, value: Value): void {
    this.#entries.set(key, new WeakRef(value));
    this.#collected.register(value, key);
  }

  delete(key: Key): void {
    this.#entries.delete(key);
  }

  values(): Value[] {
    return [...this.#entries.values()].flatMap((entry) => entry.deref() ?? []);
  }
}
