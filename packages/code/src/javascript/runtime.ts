// What a cell calls once rewrite.ts has changed it. A promise cannot be cancelled, but what awaits it can be left waiting.

/** Shared by every wait that begins while one cell is the latest. */
let waits = { abandoned: false };

export function beginWaits(): void {
  waits = { abandoned: false };
}

export function abandonWaits(): void {
  waits.abandoned = true;
  beginWaits();
}

const never = (): Promise<never> => new Promise(() => {});

export const runtime = {
  /** Code that the inspector runs has no `import()` of its own. This one is text, so that no bundler changes it. */
  load: new Function("name", "options", "return import(name, options)"),

  async wait(value: unknown): Promise<unknown> {
    const own = waits;
    try {
      return await value;
    } finally {
      if (own.abandoned) await never();
    }
  },

  async *each(items: AsyncIterable<unknown>): AsyncGenerator<unknown> {
    let own = waits;
    for await (const item of items) {
      if (own.abandoned) break;
      yield item;
      own = waits;
    }
    if (own.abandoned) await never();
  },
};
