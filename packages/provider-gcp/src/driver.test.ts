import { defineProvider } from "@sandport/core/driver";
import { startGcpCloud } from "@sandport/emulators/internal";
import { expect, onTestFinished, test, vi } from "vitest";
import { Api } from "./api/api.ts";
import { createDriver } from "./driver.ts";
import { gcp } from "./gcp.ts";
import { parseOptions } from "./options.ts";

const DAY_MS = 24 * 60 * 60_000;
const auth = { getAccessToken: async () => "token" };

function driverFor(options) {
  const { settings } = parseOptions({ auth, ...options });
  const drivers = [];
  defineProvider((context) => {
    drivers.push(createDriver(settings, new Api(settings, context)));
    return drivers[0];
  });
  return drivers[0];
}

test("calls into all of a provider's sandboxes together stay under the quota of 1,000 a minute", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fetch = vi.fn(async () => new Response(null, { status: 403 }));
  const driver = driverFor({ fetch, endpoint: "http://127.0.0.1:1" });
  for (let sandbox = 0; sandbox < 1200; sandbox++) {
    const request = { operation: "poll", script: ":", timeoutMs: 1000 };
    driver
      .channel(`us-central1_1_1_${sandbox}`)
      .run(request, new AbortController().signal)
      .catch(() => {});
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect(fetch.mock.calls.length).toBeGreaterThan(900);
  expect(fetch.mock.calls.length).toBeLessThanOrEqual(1000);
});

test("a ref's place is the service, since its id says the rest", async () => {
  vi.stubEnv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await driverFor({ project: "a", location: "europe-west4" }).place()).toBe("universe googleapis.com");
  expect(await driverFor({ endpoint: "http://127.0.0.1:1/" }).place()).toBe("endpoint http://127.0.0.1:1");
});

test("a custom container that is to live over 7 days gets a warning, and all of its life goes through fetch", async () => {
  const { emulator } = await startGcpCloud({ runtime: "agent" });
  onTestFinished(() => emulator.close());
  const warnings = [];
  const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
  const counted = vi.fn(fetch);
  await using provider = gcp({ ...emulator.options, onEvent, fetch: counted });
  const box = await provider.create({ ttlMs: 8 * DAY_MS, files: { a: "kept" } });
  expect((await box.run("cat a")).stdout).toBe("kept");
  await box.terminate();
  expect(warnings).toEqual([expect.stringContaining("7 days")]);
  expect(counted).toHaveBeenCalledTimes(emulator.requests.length);
});
