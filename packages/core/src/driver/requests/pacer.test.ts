import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "./pacer.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const never = () => new AbortController().signal;

test("lets a burst through, and the rest as the window moves, in order", async () => {
  const pacer = new Pacer({ calls: 2, windowMs: 1000 });
  const start = performance.now();
  const left: string[] = [];
  const ask = (name: string) => pacer.turn(never()).then(() => left.push(`${name} ${performance.now() - start}`));
  void ask("a");
  await vi.advanceTimersByTimeAsync(400);
  for (const name of "bcde") void ask(name);
  await vi.runAllTimersAsync();
  expect(left).toEqual(["a 0", "b 400", "c 1000", "d 1400", "e 2000"]);
});

test("an abort ends a wait at once, uses up nothing and leaves no timer", async () => {
  const pacer = new Pacer({ calls: 1, windowMs: 1000 });
  await pacer.turn(never());
  const controller = new AbortController();
  const waiting = pacer.turn(controller.signal);
  controller.abort();
  await expect(waiting).rejects.toMatchObject({ code: "ABORTED", effect: "none" });
  expect(vi.getTimerCount()).toBe(0);
  vi.advanceTimersByTime(1000);
  await expect(pacer.turn(controller.signal)).rejects.toMatchObject({ code: "ABORTED" });
  await pacer.turn(never());
});

test.each([0, 1.5, Number.NaN])("refuses %d calls", (calls) => {
  expect(() => new Pacer({ calls, windowMs: 1000 })).toThrow("pace.calls must be a whole number above 0");
});
