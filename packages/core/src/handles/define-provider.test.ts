import { expect, test, vi } from "vitest";
import { fakeBackend } from "../../test/fake-backend.ts";
import { definitionOf } from "../driver/definition.ts";
import { defineProvider } from "./define-provider.ts";

function budgetsOf(chosen, ofDriver) {
  const { driver } = fakeBackend({ budgets: ofDriver });
  const createDriver = vi.fn(() => driver);
  defineProvider(createDriver, { budgets: chosen });
  const [context] = createDriver.mock.lastCall;
  return context.budgets();
}

test("budgets are the caller's, over the driver's, over the defaults", () => {
  expect(budgetsOf({ readyMs: 1, retryMs: undefined }, { readyMs: 2, retryMs: 3 })).toEqual({
    readyMs: 1,
    startMs: 600_000,
    requestMs: 30_000,
    retryMs: 3,
    terminateMs: 60_000,
    abandonMs: 60_003,
  });
});

test("abandonMs always outlasts a recovery", () => {
  expect(budgetsOf({ retryMs: 600_000 }, { abandonMs: 100_000 }).abandonMs).toBe(660_000);
  expect(() => budgetsOf({ requestMs: 1, retryMs: 2, abandonMs: 3 })).toThrow(/abandonMs must be above/);
});

test.each([
  [{ scope: "" }, "INVALID_INPUT"],
  [{ maxTtlMs: -1 }, "INVALID_INPUT"],
  [{ onEvent: "log" }, "INVALID_INPUT"],
  [{ budgets: { readyMs: 0 } }, "INVALID_INPUT"],
  [{ budgets: { bootMs: 1 } }, "UNSUPPORTED"],
  [{ tenantKey: "a" }, "UNSUPPORTED"],
])("the options %j are %s", (options, code) => {
  expect(() => fakeBackend().provider(options)).toThrow(expect.objectContaining({ code }));
});

test.each([
  [{ capabilities: ["pause"], resume: undefined }, /no resume method/],
  [{ guest: undefined }, /exactly one of channel and guest/],
  [{ maxLabelLength: 63 }, /at least 64/],
])("a driver with %j is refused at once", (parts, message) => {
  expect(() => fakeBackend(parts).provider()).toThrow(message);
});

const limits = { scriptBytes: 65_536, replyBytes: 65_536, binaryReplies: true, callMs: 1000, concurrentCalls: 4 };
const withLimits = (change) => fakeBackend({ guest: undefined, channel: () => ({ limits: { ...limits, ...change } }) });

test.each([{ scriptBytes: 1000 }, { replyBytes: 4096 }, { callMs: undefined }, { concurrentCalls: 1 }])(
  "a channel with %o, which cannot work, is refused at once",
  (change) => {
    expect(() => withLimits(change).provider()).toThrow(`limits.${Object.keys(change)} of at least`);
  },
);

test("a channel that is only narrower than promised gets a warning, and one that needs a real id is let be", () => {
  const { provider, events } = withLimits({ concurrentCalls: 3, callMs: Number.POSITIVE_INFINITY });
  provider();
  expect(events).toMatchObject([{ type: "warning", message: expect.stringContaining("concurrentCalls") }]);
  expect(fakeBackend({ guest: undefined, channel: (id) => new Map().get(id).channel }).provider().name).toBe(
    "fake:memory",
  );
});

test.each([() => JSON.parse("{"), () => Promise.reject(new Error("later"))])(
  "a listener that fails changes nothing",
  async (onEvent) => {
    await expect(fakeBackend().provider({ onEvent }).create()).resolves.toHaveProperty("id");
  },
);

test("the definition is kept, but is not copied along with the provider", () => {
  const provider = fakeBackend().provider({ scope: "app" });
  expect([definitionOf(provider).options.scope, definitionOf({ ...provider })]).toEqual(["app", undefined]);
});
