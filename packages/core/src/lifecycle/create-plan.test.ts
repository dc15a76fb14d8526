import { resolve } from "node:path";
import { expect, test } from "vitest";
import { fakeBackend, rejection } from "../../test/fake-backend.ts";
import { encodeSnapshotRef } from "../formats/ref.ts";

const capabilities = ["image", "resources", "egress", "egressDomains", "ports", "mounts", "snapshots"];
const snapshot = encodeSnapshotRef("fake:memory", "s1");
const here = (path) => ({ hostPath: ".", path });

test.each([
  [{ ttlMs: 0 }, "INVALID_INPUT", "options.ttlMs"],
  [{ ttlMs: Number.NaN }, "INVALID_INPUT", "options.ttlMs"],
  [{ ttlMs: 3_600_001 }, "LIMIT_EXCEEDED", "at most 3600000"],
  [{ env: { "A=B": "1" } }, "INVALID_INPUT", "options.env.A=B"],
  [{ files: { a: 1 } }, "INVALID_INPUT", "options.files.a"],
  [{ image: "" }, "INVALID_INPUT", "options.image"],
  [{ cpus: -1 }, "INVALID_INPUT", "options.cpus"],
  [{ memoryMb: 1.5 }, "INVALID_INPUT", "options.memoryMb"],
  [{ ports: [70_000] }, "INVALID_INPUT", "options.ports.0"],
  [{ egress: "open" }, "INVALID_INPUT", 'options.egress must be "deny"'],
  [{ egress: { domains: ["https://a.example"] } }, "INVALID_INPUT", "options.egress.domains.0"],
  [{ egress: { domains: [".a.example"] } }, "INVALID_INPUT", '"*.example.com"'],
  [{ mounts: [here("data")] }, "INVALID_INPUT", "options.mounts.0.path"],
  [{ mounts: [here("/a/..")] }, "INVALID_INPUT", "options.mounts.0.path"],
  [{ mounts: [here("/a"), here("/a/")] }, "INVALID_INPUT", "options.mounts.1.path"],
  [{ mounts: [{ hostPath: "no/such/folder", path: "/a" }] }, "INVALID_INPUT", "options.mounts.0.hostPath"],
  [{ snapshot, image: "alpine" }, "INVALID_INPUT", "options.image"],
  [{ snapshot, reuse: true }, "INVALID_INPUT", "options.reuse"],
  [{ snapshot: encodeSnapshotRef("other:one", "s1") }, "PROVIDER_MISMATCH", "other:one"],
  [{ workload: { command: "x", waitFor: { log: "a", port: 1 } } }, "INVALID_INPUT", "options.workload.waitFor"],
  [{ workload: {} }, "UNSUPPORTED", "needs a command"],
  [{ endWithProcess: true }, "UNSUPPORTED", "options.endWithProcess"],
  [{ requireIsolation: "gvisor" }, "UNSUPPORTED", "fake:memory isolates with container"],
  [{ tenantKey: "a" }, "UNSUPPORTED", "options.tenantKey"],
  [null, "INVALID_INPUT", "options"],
])("create(%j) is %s before any request", async (options, code, words) => {
  const { provider, calls } = fakeBackend({ capabilities });
  const error = await rejection(provider().create(options));
  expect(error).toMatchObject({ code, effect: "none", message: expect.stringContaining(words) });
  expect(calls).toEqual([]);
});

test("the driver gets ports once each, and mounts that are absolute and read-only", async () => {
  const { provider, machines } = fakeBackend({ capabilities });
  const box = await provider().create({ ports: [80, 80, 81], mounts: [here("/data/")], image: undefined });
  expect(machines.get(box.id).spec).toMatchObject({
    ports: [80, 81],
    mounts: [{ hostPath: resolve("."), path: "/data", readOnly: true }],
  });
});

test.each([
  [undefined, undefined, 900_000],
  [undefined, 60_000, 60_000],
  [1000.2, undefined, 1001],
  [7_200_000, 60_000, 60_000],
])("a ttlMs of %s under a maxTtlMs of %s is %i", async (ttlMs, maxTtlMs, granted) => {
  const { provider, machines } = fakeBackend();
  const before = Date.now();
  const box = await provider({ maxTtlMs }).create({ ttlMs });
  expect(machines.get(box.id).spec.ttlMs).toBe(granted);
  expect(box.expiresAt - granted).toBeGreaterThanOrEqual(before);
  expect(box.expiresAt - granted).toBeLessThanOrEqual(Date.now());
});
