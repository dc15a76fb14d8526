import { afterEach, expect, test, vi } from "vitest";
import { fakeBackend, rejection } from "../../test/fake-backend.ts";

const MINUTE = 60_000;
afterEach(() => vi.useRealTimers());

/** A handle that knows only the first expiry, of a sandbox that another provider has extended. */
async function extendedElsewhere() {
  vi.useFakeTimers({ toFake: ["Date"] });
  const extend = async (id, { ttlMs }) =>
    Object.assign(backend.machines.get(id), { expiresAt: new Date(Date.now() + ttlMs) }).expiresAt;
  const backend = fakeBackend({ capabilities: ["extend"], extend });
  const box = await backend.provider().create({ ttlMs: MINUTE });
  const moved = await backend
    .provider()
    .connect(box.ref)
    .extend(10 * MINUTE);
  const messageAfterEnd = async () => {
    backend.machines.clear();
    return (await rejection(box.files.mkdir("a"))).message;
  };
  return { box, moved, messageAfterEnd };
}

test("an expiry that the sandbox was seen to outlive is not blamed", async () => {
  const { box, messageAfterEnd } = await extendedElsewhere();
  vi.setSystemTime(Date.now() + 2 * MINUTE);
  await box.files.mkdir("a");
  expect(await messageAfterEnd()).not.toContain("lifetime");
});

test("an expiry that may have been moved is not stated as the cause", async () => {
  const { messageAfterEnd } = await extendedElsewhere();
  vi.setSystemTime(Date.now() + 2 * MINUTE);
  expect(await messageAfterEnd()).toContain("unless another process extended it");
});

test("once a handle has heard of the new expiry, only that is blamed", async () => {
  const { box, moved, messageAfterEnd } = await extendedElsewhere();
  await box.info();
  vi.setSystemTime(Date.now() + 2 * MINUTE);
  expect(await messageAfterEnd()).not.toContain("lifetime");
  vi.setSystemTime(moved);
  expect(await messageAfterEnd()).toContain(moved.toISOString());
});

test("a driver that has snapshots and cannot list them says so", async () => {
  const provider = fakeBackend({ capabilities: ["snapshots"] }).provider();
  await expect(provider.listSnapshots()).rejects.toMatchObject({ code: "UNSUPPORTED", effect: "none" });
});
