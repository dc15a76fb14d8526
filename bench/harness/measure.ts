/** Milliseconds, in the order taken. */
export type Samples = readonly number[];

/** Checks its own result. Gives a Timing where only a part of its work is to count. */
export type Contestant = () => Promise<unknown>;

export class Timing {
  readonly ms: number;

  constructor(ms: number) {
    this.ms = ms;
  }
}

export async function timed(work: () => Promise<unknown>): Promise<Timing> {
  const start = performance.now();
  const outcome = await work();
  return outcome instanceof Timing ? outcome : new Timing(performance.now() - start);
}

/** Contestants take turns, a different one first in each round, so that they share the machine's noise. */
export async function takeTurns<Name extends string>(
  { rounds, warmUps = 1 }: { rounds: number; warmUps?: number },
  contestants: Record<Name, Contestant>,
): Promise<Record<Name, Samples>> {
  const entries = Object.entries<Contestant>(contestants).map(([name, run]) => ({ name, run, times: [] as number[] }));
  for (let round = 0; round < warmUps + rounds; round++) {
    const first = round % entries.length;
    for (const { run, times } of [...entries.slice(first), ...entries.slice(0, first)]) {
      const { ms } = await timed(run);
      if (round >= warmUps) times.push(ms);
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, times as Samples])) as Record<Name, Samples>;
}

export function quantile(samples: Samples, share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(place));
  return below + (above - below) * (place % 1);
}

export const median = (samples: Samples): number => quantile(samples, 0.5);

/** Runs `count` tasks, `width` at a time. */
export async function inParallel(count: number, width: number, task: () => Promise<unknown>): Promise<void> {
  let left = count;
  const worker = async (): Promise<void> => {
    while (left-- > 0) await task();
  };
  await Promise.all(Array.from({ length: width }, worker));
}
