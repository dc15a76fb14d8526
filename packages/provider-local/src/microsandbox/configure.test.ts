// Against the package's real builder, which needs no KVM.
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { scratchFolder } from "../docker/testing/scratch.ts";
import { local } from "../local.ts";
import { configure } from "./configure.ts";
import { translate } from "./errors.ts";
import { locateSdk } from "./locate-sdk.ts";
import { loadSdk } from "./sdk.ts";
import { missingPackage } from "./testing/provider.ts";

const missing = await missingPackage();
beforeEach(({ skip }) => {
  if (missing && process.env.CI === "true") throw new Error(`These tests need ${missing}.`);
  skip(Boolean(missing), `needs ${missing}`);
  vi.stubEnv("MSB_HOME", scratchFolder());
});

async function build(options: object, hostPorts = {}) {
  const spec = { ttlMs: 1500, egress: "deny", ports: Object.keys(hostPorts).map(Number), mounts: [], ...options };
  const plan = { name: "box", root: { image: "alpine" }, labels: { "sandport.v1.id": "a-b" }, hostPorts };
  return configure(await loadSdk(locateSdk()), spec, plan).build();
}

const allows = (destination: object) => ({ direction: "egress", action: "allow", destination });

it("gives a machine no network, a lifetime rounded up, and its labels", async () => {
  expect(await build({})).toMatchObject({
    image: { Oci: { reference: "alpine" } },
    labels: { "sandport.v1.id": "a-b" },
    network: { enabled: false },
    resources: { cpus: 1, memoryMib: 2048 },
    lifecycle: { ephemeral: false, maxDurationSecs: 2 },
  });
});

it("passes on resources and mounts", async () => {
  const hostPath = scratchFolder();
  const mounts = [true, false].map((readOnly) => ({ hostPath, path: `/${readOnly}`, readOnly }));
  const built = await build({ cpus: 2, memoryMb: 300, mounts });
  expect(built.resources).toMatchObject({ cpus: 2, memoryMib: 300 });
  const seen = built.mounts.map(({ host, guest, options }) => [host, guest, options.readonly]).sort();
  expect(seen).toEqual([
    [hostPath, "/false", false],
    [hostPath, "/true", true],
  ]);
});

it("keeps a port on loopback while egress is denied", async () => {
  expect((await build({}, { 80: 40_000 })).network).toMatchObject({
    enabled: true,
    ports: [{ hostBind: "127.0.0.1", hostPort: 40_000, guestPort: 80 }],
    policy: { defaultEgress: "deny", defaultIngress: "allow", rules: [] },
  });
});

it("lets out only the domains named", async () => {
  expect((await build({ egress: { domains: ["a.example", "*.b.example"] } })).network.policy).toMatchObject({
    defaultEgress: "deny",
    rules: [allows({ domain: "a.example" }), allows({ domainSuffix: "b.example" })],
  });
});

it("keeps the host's services, but for DNS, out of reach when egress is allowed", async () => {
  const dns = { ...allows({ group: "host" }), ports: [{ start: 53, end: 53 }] };
  expect((await build({ egress: "allow" })).network.policy).toMatchObject({
    defaultEgress: "deny",
    rules: [dns, allows({ group: "public" }), allows({ group: "private" })],
  });
});

it("understands the package's own errors", async () => {
  const sdk = await loadSdk(locateSdk());
  const calls = [sdk.Sandbox.get("none"), sdk.Image.inspect("none"), sdk.Snapshot.open("none")];
  const errors = await Promise.all(calls.map((call) => call.catch(translate)));
  expect(errors.map(({ code }) => code)).toEqual(["SANDBOX_GONE", "NOT_FOUND", "NOT_FOUND"]);
  const provider = local({ runtime: "microsandbox", home: scratchFolder() });
  expect(await provider.list()).toEqual([]);
  expect(await provider.get("none")).toBeUndefined();
});

it("refuses to run once the package has been switched to its cloud", async () => {
  const { setDefaultBackend } = await import("microsandbox");
  setDefaultBackend({ kind: "cloud", url: "http://127.0.0.1:9", apiKey: "unused" });
  onTestFinished(() => setDefaultBackend("local"));
  await expect(local({ runtime: "microsandbox", home: scratchFolder() }).list()).rejects.toMatchObject({
    code: "PROVIDER_UNAVAILABLE",
    message: expect.stringContaining("cloud backend"),
  });
});
