import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { RateLimiter } from "./rate-limiter.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const { signal } = new AbortController();

test("no second holds more than the limit, and calls leave in order", async () => {
  const limiter = new RateLimiter(30);
  const left: [number, number][] = [];
  for (let call = 0; call < 100; call++)
    limiter.turn("invoke", signal).then(() => left.push([call, performance.now()]));
  await vi.runAllTimersAsync();
  expect(left.map(([call]) => call)).toEqual([...Array(100).keys()]);
  for (let call = 30; call < 100; call++) expect(left[call][1] - left[call - 30][1]).toBeGreaterThan(1000);
  expect(left[29][1]).toBe(left[0][1]);
});

test("another operation does not wait, and an aborted call takes no turn", async () => {
  const limiter = new RateLimiter(1);
  const start = performance.now();
  await limiter.turn("invoke", signal);
  await limiter.turn("stop", signal);
  await expect(limiter.turn("invoke", AbortSignal.abort())).rejects.toMatchObject({ code: "ABORTED", effect: "none" });
  const next = limiter.turn("invoke", signal).then(() => performance.now() - start);
  await vi.runAllTimersAsync();
  expect(await next).toBeLessThan(2000);
});
