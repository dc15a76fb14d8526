import { expect, test } from "vitest";
import { failure, rejection } from "../../test/fake-backend.ts";
import { poll } from "./poll.ts";
import { sendOnce } from "./retry.ts";

const context = { budgets: () => ({ retryMs: 60_000 }), emit: () => {} };
const throttled = (details) => failure("RATE_LIMITED", "none", { retryable: true, ...details });

test.each([undefined, "a reason that is no Error"])("an abort (%s) never discards a reply", async (reason) => {
  const controller = new AbortController();
  let tries = 0;
  const request = async () => {
    if (++tries < 3) throw throttled();
    controller.abort(reason);
    return "made";
  };
  expect(await sendOnce(request, { operation: "create", context, signal: controller.signal })).toBe("made");
});

test("an abort cuts a pause short", async () => {
  const controller = new AbortController();
  const check = async () => void setImmediate(() => controller.abort("enough"));
  const error = await rejection(poll(check, { timeoutMs: Number.POSITIVE_INFINITY, signal: controller.signal }));
  expect(error).toMatchObject({ code: "ABORTED", cause: "enough" });
});

test("a Retry-After past the budget is not waited for", async () => {
  const request = () => Promise.reject(throttled({ retryAfterMs: 3_600_000 }));
  await expect(sendOnce(request, { operation: "create", context })).rejects.toMatchObject({ code: "RATE_LIMITED" });
});

test("a poll gives undefined when its time is up, and passes on what its check throws", async () => {
  let looks = 0;
  expect([await poll(async () => void looks++, { timeoutMs: 0 }), looks]).toEqual([undefined, 1]);
  const check = async () => (++looks < 4 ? undefined : JSON.parse("{"));
  await expect(poll(check, { timeoutMs: 60_000 })).rejects.toThrow(SyntaxError);
});
