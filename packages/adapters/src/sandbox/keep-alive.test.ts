import { SandboxError } from "@sandport/core";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KeepAlive } from "./keep-alive.ts";

// Hours pass here, so the clock is false. test/agent-story.ts does the same on real sandboxes.
beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const MINUTE = 60_000;

function sandboxOf(minutes: number, { ceiling = Infinity, extend = true } = {}) {
  const sandbox = {
    capabilities: { extend },
    expiresAt: new Date(minutes * MINUTE),
    extend: vi.fn(async (ms) => {
      sandbox.expiresAt = new Date(Math.min(Date.now() + ms, ceiling * MINUTE));
    }),
  };
  return sandbox;
}

async function use(keepAlive: KeepAlive, minutes: number) {
  const call = keepAlive.during(new Promise((resolve) => setTimeout(resolve, minutes * MINUTE, "result")));
  await vi.advanceTimersByTimeAsync(minutes * MINUTE);
  expect(await call).toBe("result");
}

test.each([
  [15, 15],
  [2, 2],
  [60, 15],
  [15, 40],
])("a life of %i minutes has about the %i that were asked for left after a long call", async (life, left) => {
  const sandbox = sandboxOf(life);
  await use(new KeepAlive(sandbox, left * MINUTE), 70);
  const share = (sandbox.expiresAt - Date.now()) / (left * MINUTE);
  expect(share).toBeGreaterThan(0.89);
  expect(share).toBeLessThanOrEqual(1);
  expect(sandbox.extend.mock.calls.length).toBeLessThanOrEqual(700 / left + 1);
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  ["has plenty of time", sandboxOf(60), 15 * MINUTE],
  ["cannot be extended", sandboxOf(15, { extend: false }), 15 * MINUTE],
  ["is to keep its lifetime", sandboxOf(15), 0],
  ["nobody asked to keep alive", sandboxOf(15), undefined],
])("one that %s gets no request", async (_, sandbox, setting) => {
  await use(new KeepAlive(sandbox, setting), 10);
  expect(sandbox.extend).not.toHaveBeenCalled();
});

test("one at its ceiling is seldom asked", async () => {
  const sandbox = sandboxOf(15, { ceiling: 15 });
  await use(new KeepAlive(sandbox, 15 * MINUTE), 14);
  expect(sandbox.extend.mock.calls.length).toBeLessThanOrEqual(10);
});

test("an extension that fails leaves the call alone, and the next comes in time", async () => {
  const sandbox = sandboxOf(1);
  sandbox.extend.mockRejectedValueOnce(new SandboxError("UNAVAILABLE", "Down.", { effect: "none", retryable: true }));
  await use(new KeepAlive(sandbox, 15 * MINUTE), 0.5);
  expect(sandbox.expiresAt.getTime()).toBeGreaterThan(15 * MINUTE);
});
