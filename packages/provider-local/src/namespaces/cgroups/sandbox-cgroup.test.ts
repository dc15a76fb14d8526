// What holds without a cgroup. That limits are enforced is checked by .ci/test-limits.sh, on a kernel of its own.
import { expect, it } from "vitest";
import { local } from "../../local.ts";
import { findDelegation, whyNoLimits } from "./delegation.ts";
import { planCgroup } from "./sandbox-cgroup.ts";

const none = findDelegation("/no/cgroups");
const given = (...controllers) => ({ own: "/no/app/own", parent: "/no/app", chain: ["/no", "/no/app"], controllers });

it.each([
  [none, /need cgroup v2.*docker/],
  [given("memory", "pids"), /\/no was not given: cpu\. .*Delegate=cpu memory pids/],
])("refuses limits that the host cannot enforce, and says why: %#", (found, message) => {
  expect(() => planCgroup("id", { memoryMb: 64 }, found)).toThrow(
    expect.objectContaining({ code: "UNSUPPORTED", effect: "none", message: expect.stringMatching(message) }),
  );
});

it("limits processes wherever it can, though nothing was asked", () => {
  const paths = [none, given("memory"), given("pids")].map((found) => planCgroup("id", {}, found)?.path);
  expect(paths).toEqual([undefined, undefined, "/no/app/sandport-id"]);
});

it.each([{ cpus: 0.001 }, { memoryMb: 1 }])("refuses %j, in which nothing could start", (asked) => {
  expect(() => planCgroup("id", asked, given("cpu", "memory", "pids"))).toThrow(/must be at least/);
});

it("claims resources only where the host can enforce them, and otherwise gives the host's reason", async () => {
  const [provider, reason] = [local({ runtime: "namespaces" }), whyNoLimits()];
  expect(provider.capabilities.resources).toBe(reason === undefined);
  await expect(provider.create({ memoryMb: 1 })).rejects.toThrow(reason ?? "at least 16");
});
