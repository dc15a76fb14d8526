// Against the package's real builder, which needs no KVM.
import { realpathSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { missingPackage } from "../../test/microsandbox/provider.ts";
import { scratchFolder } from "../../test/scratch.ts";
import { local } from "../local.ts";
import { configure } from "./configure.ts";
import { translate } from "./errors.ts";
import { locateSdk } from "./locate-sdk.ts";
import { loadSdk } from "./sdk.ts";
import { placeOf } from "./store.ts";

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
const denies = (destination: object) => ({ ...allows(destination), action: "deny" });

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
  const hostPath = realpathSync(scratchFolder());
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
    interface: { ipv4Address: "172.16.0.2" },
    ports: [{ hostBind: "127.0.0.1", hostPort: 40_000, guestPort: 80 }],
    policy: { defaultEgress: "deny", defaultIngress: "allow", rules: [] },
  });
});

it("lets out only the domains named", async () => {
  expect((await build({ egress: { domains: ["a.example", "*.b.example"] } })).network).toMatchObject({
    dns: { rebindProtection: true },
    policy: {
      defaultEgress: "deny",
      rules: [denies({ domain: "b.example" }), allows({ domain: "a.example" }), allows({ domainSuffix: "b.example" })],
    },
  });
});

it("lets out a wildcard's bare domain if another entry covers it", async () => {
  const domains = ["*.a.example", "a.example", "*.x.b.example", "*.b.example"];
  const { rules } = (await build({ egress: { domains } })).network.policy;
  expect(rules.filter(({ action }) => action === "deny")).toMatchObject([denies({ domain: "b.example" })]);
});

it("has secrets put into headers over opened TLS, for their own domains alone", async () => {
  vi.stubEnv("NODE_EXTRA_CA_CERTS", import.meta.filename);
  const secrets = [{ name: "TOKEN", placeholder: "stand-in", value: "real", domains: ["a.example", "*.x.b.example"] }];
  const built = await build({ egress: { domains: ["a.example", "*.b.example", "c.example"] }, secrets });
  expect(built.network.tls).toMatchObject({ enabled: true, verifyUpstream: true, bypass: ["c.example"] });
  expect(built.network.tls.upstreamCaCert).toContain(import.meta.filename);
  expect(built.network.secrets).toEqual({
    onViolation: { passthrough: ["any"] },
    secrets: [
      {
        envVar: "TOKEN",
        value: "real",
        placeholder: "stand-in",
        allowedHosts: [{ exact: "a.example" }, { wildcard: "*.x.b.example" }],
        injection: { headers: true, basicAuth: true, queryParams: false, body: false },
        requireTlsIdentity: true,
      },
    ],
  });
  expect(JSON.stringify({ ...built, network: null })).not.toContain("real");
});

it("keeps the host's services, but for DNS, out of reach when egress is allowed", async () => {
  const dns = { ...allows({ group: "host" }), ports: [{ start: 53, end: 53 }] };
  const own = Object.values(networkInterfaces())
    .flat()
    .map(({ address, family }) => denies({ cidr: `${address}/${family === "IPv4" ? 32 : 128}` }));
  expect((await build({ egress: "allow" })).network).toMatchObject({
    dns: { rebindProtection: false },
    policy: {
      defaultEgress: "deny",
      rules: [dns, ...own, dns, allows({ group: "public" }), allows({ group: "private" })],
    },
  });
});

it("names its store in one way, whether or not it exists yet", async () => {
  const folder = realpathSync(scratchFolder());
  symlinkSync(".", `${folder}/link`);
  const places = [await placeOf(`${folder}/link/store`), await placeOf(`${folder}/store`)];
  expect(places).toEqual(Array(2).fill(`MSB_HOME ${folder}/store`));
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
