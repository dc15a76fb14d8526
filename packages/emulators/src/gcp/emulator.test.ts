import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import googleFields from "./google-fields.json" with { type: "json" };
import { engineBody } from "./resources/engines.ts";
import { executeBody } from "./resources/execute.ts";
import { sandboxBody } from "./resources/sandboxes.ts";
import { snapshotBody } from "./resources/snapshots.ts";
import { templateBody } from "./resources/templates.ts";
import { startGcpCloud } from "./start-gcp-emulator.ts";
import { defaultSwitches } from "./switches.ts";

// These speak to the emulator with fetch alone, so that no mistake shared with the provider can hide.
const { emulator, cloud } = await startGcpCloud();
const { switches } = cloud;
const PARENT = "projects/sandport-emulator/locations/us-central1";
const patiently = { timeout: 60_000, interval: 10 };

async function call(method, path, body?, token = "emulator-token") {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`${emulator.url}/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
  return response.json();
}

async function finished(operation) {
  await vi.waitUntil(async () => (await call("GET", operation.name)).done, patiently);
  return (await call("GET", operation.name)).response;
}

const chunk = (mimeType, text) => ({ mimeType, data: Buffer.from(text).toString("base64") });
const execute = (name, body, path = "/exec") =>
  call("POST", `${name}:execute`, {
    inputs: [chunk("application/x.sandbox-request-uri", path), chunk("application/json", JSON.stringify(body))],
  });
const create = (fields = {}) =>
  call("POST", `${engine}/sandboxEnvironments`, {
    displayName: "a",
    ttl: "600s",
    sandboxEnvironmentTemplate: template,
    ...fields,
  });
const refusal = (code, words) => ({
  error: expect.objectContaining({ code, message: expect.stringContaining(words) }),
});

let engine: string;
let template: string;
let sandbox: string;

beforeAll(async () => {
  Object.assign(switches, { templateOperationLagMs: 0, refusedProbes: 0 });
  engine = (await finished(await call("POST", `${PARENT}/reasoningEngines`, { displayName: "a" }))).name;
  const settings = {
    displayName: "a",
    defaultContainerEnvironment: { defaultContainerCategory: "DEFAULT_CONTAINER_CATEGORY_SHELL_SANDBOX" },
    egressControlConfig: { internetAccess: false },
  };
  template = (await finished(await call("POST", `${engine}/sandboxEnvironmentTemplates`, settings))).name;
  sandbox = (await finished(await create())).name;
});
afterEach(() => Object.assign(switches, defaultSwitches()));
afterAll(() => emulator.close());

test("names carry the project's number, and false and empty values are left out", async () => {
  expect(sandbox).toMatch(/^projects\/\d+\/.*\/sandboxEnvironments\/\d{19}$/);
  expect((await call("GET", template)).egressControlConfig).toEqual({});
  expect(await call("GET", `${engine}/sandboxEnvironmentSnapshots`)).toEqual({});
});

test("a bad request is refused as Google refuses it", async () => {
  expect(await call("GET", sandbox, undefined, "stale")).toEqual(refusal(401, "authentication"));
  expect(await call("GET", `${engine}/sandboxEnvironments/s1`)).toEqual(refusal(400, "Invalid resource name"));
  expect(await create({ labels: {} })).toEqual(refusal(400, 'Unknown name "labels"'));
  expect(await create({ sandboxEnvironmentTemplate: undefined })).toEqual(
    refusal(400, "Either sandbox environment template"),
  );
  expect(await create({ sandboxEnvironmentSnapshot: "a" })).toEqual(refusal(400, "at the same time"));
  expect(await call("DELETE", template)).toEqual(refusal(400, "in use"));
  expect(await call("DELETE", engine)).toEqual(refusal(400, "child resources"));
});

test("a sandbox is listed only once its create has finished, and is running before it is reachable", async () => {
  const { boot } = cloud.machines;
  let proceed = () => {};
  const held = new Promise((resolve) => {
    proceed = resolve;
  });
  cloud.machines.boot = (plan) => held.then(() => boot.call(cloud.machines, plan));
  const listed = async () => (await call("GET", `${engine}/sandboxEnvironments`)).sandboxEnvironments.length;
  const operation = await create();
  expect([Object.keys(operation), await listed()]).toEqual([["name"], 1]);
  proceed();
  const { name, state } = await finished(operation);
  expect([state, await listed()]).toEqual(["STATE_RUNNING", 2]);
  expect(await execute(name, { command: "true" })).toEqual(refusal(400, "Unable to reach the sandbox environment"));
  expect(await execute(`${name}/`, { command: "true" })).toHaveProperty("outputs");
  await finished(await call("DELETE", name));
  expect(await call("GET", name)).toEqual(refusal(404, "not found"));
});

test("the shell server runs a command, and the relay passes on its errors and enforces its own limits", async () => {
  const { outputs } = await execute(sandbox, { command: "echo $0; echo no >&2; kill -9 $$" });
  expect(JSON.parse(atob(outputs[0].data))).toMatchObject({ stdout: "bash\n", stderr: "no\n", returncode: -9 });
  expect(await execute(sandbox, {}, "/nowhere")).toEqual(refusal(404, "Execution Failed. URL not found"));
  expect(await execute(sandbox, { command: "sleep 600", timeout: 1 })).toEqual(refusal(400, "command exceeded 1s"));
  expect(await execute(sandbox, { command: "#".repeat(128 * 1024) })).toEqual(refusal(400, "E2BIG"));
  expect(await execute(sandbox, { command: "#".repeat(2e6) })).toEqual(refusal(400, "Error: UNAVAILABLE"));
  expect(await execute(sandbox, { command: "printf %1500000s" })).toEqual(refusal(400, "Response size too large"));
  switches.callMs = 50;
  expect(await execute(sandbox, { command: "sleep 30" })).toEqual(refusal(502, "Bad Gateway"));
});

test("an expired sandbox is a 400 to execute and a 404 to get", async () => {
  await create({ ttl: "0.001s" });
  await expect.poll(() => cloud.expired.size, patiently).toBe(1);
  const [name] = cloud.expired;
  expect(await execute(name, {})).toEqual(refusal(400, "Precondition check failed."));
  expect(await call("GET", name)).toEqual(refusal(404, "not found"));
});

test("quotas give 429", async () => {
  Object.assign(switches.quotas, { executesPerMinute: 1, sandboxes: 1 });
  expect(await execute(sandbox, { command: "true" })).toHaveProperty("outputs");
  expect(await execute(sandbox, { command: "true" })).toEqual(refusal(429, "Quota exceeded"));
  expect(await create()).toEqual(refusal(429, "Quota exceeded"));
});

test("a replaced machine keeps its name and loses its files", async () => {
  await execute(sandbox, { command: "touch mark" });
  await emulator.replace(emulator.sandboxIds()[0]);
  const { outputs } = await execute(sandbox, { command: "test -e mark" });
  expect(JSON.parse(atob(outputs[0].data)).returncode).toBe(1);
});

/** The paths of the fields of `value` that Google's `type` lacks. */
function unknownFields(value, type, path = type) {
  const fields = googleFields.types[type];
  if (!fields) return [];
  return [value]
    .flat()
    .flatMap((one) =>
      Object.entries(one).flatMap(([name, inner]) =>
        name in fields ? unknownFields(inner, fields[name], `${path}.${name}`) : [`${path}.${name}`],
      ),
    );
}

/** A value with every field that a schema accepts. */
function sampleOf({ def }) {
  if (def.innerType ?? def.element) return sampleOf(def.innerType ?? def.element);
  return Object.fromEntries(Object.entries(def.shape ?? {}).map(([name, schema]) => [name, sampleOf(schema)]));
}

test("every field that it accepts or sends is in Google's published types", async () => {
  const operation = await call("POST", `${sandbox}:snapshot`, { displayName: "a" });
  await finished(operation);
  const samples = [
    ["ReasoningEngine", sampleOf(engineBody)],
    ["SandboxEnvironmentTemplate", sampleOf(templateBody)],
    ["SandboxEnvironment", sampleOf(sandboxBody)],
    ["SandboxEnvironmentSnapshot", sampleOf(snapshotBody)],
    ["ExecuteSandboxEnvironmentRequest", sampleOf(executeBody)],
    ["ExecuteSandboxEnvironmentResponse", await execute(sandbox, { command: "true" })],
    ["Operation", [...cloud.operations.values()]],
    ["SandboxEnvironment", await call("GET", sandbox)],
    ["ListReasoningEnginesResponse", await call("GET", `${PARENT}/reasoningEngines`)],
    ["ListSandboxEnvironmentsResponse", await call("GET", `${engine}/sandboxEnvironments`)],
    ["ListSandboxEnvironmentTemplatesResponse", await call("GET", `${engine}/sandboxEnvironmentTemplates`)],
    ["ListSandboxEnvironmentSnapshotsResponse", await call("GET", `${engine}/sandboxEnvironmentSnapshots`)],
  ];
  expect(Object.keys(googleFields.types)).toEqual(expect.arrayContaining(samples.map(([type]) => type)));
  // The one exception is in Google's Python types, which are newer.
  expect(samples.flatMap(([type, value]) => unknownFields(value, type))).toEqual([
    "SandboxEnvironmentTemplate.defaultContainerEnvironment.resources",
  ]);
});
