import { readFileSync } from "node:fs";
import { openAwsEmulator } from "@sandport/emulators/internal";
import { expect, onTestFinished, test } from "vitest";
import { aws } from "../aws.ts";
import { provisionAws } from "./provision.ts";

const image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1";
const roleArn = "arn:aws:iam::123456789012:role/sandbox";
const interpreter = { runtime: "code-interpreter" };

async function setUp() {
  const { emulator, service } = await openAwsEmulator();
  onTestFinished(() => emulator.close());
  const { runtime: _, ...connection } = emulator.options;
  const writes = () => emulator.requests.map(({ operation }) => operation).filter((name) => !/^(get|list)/.test(name));
  const provision = (options = {}) => provisionAws({ ...connection, ...options });
  return { emulator, service, connection, writes, provision };
}

test.skipIf(process.platform !== "linux")("makes a runtime that runs commands (needs Linux)", async () => {
  const { provision, connection } = await setUp();
  const events = [];
  const { action, arn: runtimeArn } = await provision({
    image,
    roleArn,
    onEvent: (event) => events.push(event.message),
  });
  await using provider = aws({ ...connection, runtime: "agent-runtime", runtimeArn });
  await using box = await provider.create();
  expect([action, (await box.run("echo hi")).stdout]).toEqual(["create", "hi\n"]);
  const listen = "require('net').createServer().listen(8080, function () { this.close(); })";
  expect(await box.run(["node", "-e", listen]), "a server on port 8080").toMatchObject({ exitCode: 0 });
  expect(events[0]).toMatch(/is creating/);
});

test.for([
  ["lack-mmds-v2", ["create-runtime", "update-runtime"]],
  ["have-mmds-v2", ["create-runtime"]],
])("where new runtimes %s, a second run changes nothing", async ([newRuntimes, expected]) => {
  const { provision, writes, service } = await setUp();
  service.account.switches.newRuntimes = newRuntimes;
  const first = await provision({ image, roleArn });
  expect(await provision({ image, roleArn })).toEqual({ ...first, action: "none" });
  expect(writes()).toEqual(expected);
});

test("a new image is an update that keeps the rest, a VPC included", async () => {
  const { provision, service } = await setUp();
  const { arn } = await provision({ image, roleArn });
  const runtime = service.runtimes.byArn(arn);
  runtime.settings.environmentVariables.SET_IN = "the console";
  const networkModeConfig = { subnets: ["subnet-1"], securityGroups: ["sg-1"] };
  runtime.settings.networkConfiguration = { networkMode: "VPC", networkModeConfig };
  const before = runtime.settings;
  expect(await provision({ image: `${image}1` })).toMatchObject({ action: "update", arn });
  const agentRuntimeArtifact = { containerConfiguration: { containerUri: `${image}1` } };
  expect(runtime.settings).toEqual({ ...before, agentRuntimeArtifact });
});

test("an update moves an agent that is still on port 8080", async () => {
  const { provision, service } = await setUp();
  const runtime = service.runtimes.byArn((await provision({ image, roleArn })).arn);
  Object.assign(runtime.settings, {
    protocolConfiguration: { serverProtocol: "HTTP" },
    environmentVariables: { A: "1" },
  });
  await provision({ image: `${image}1` });
  expect(runtime.settings).toMatchObject({
    protocolConfiguration: { port: 11_080 },
    environmentVariables: { A: "1", SANDPORT_AGENT_PORT: "11080" },
  });
});

test.for(["lags", "keeps-up"])(
  "where the endpoint %s, it serves the new image once provisioning ends",
  async (setting) => {
    const { provision, service } = await setUp();
    service.account.switches.endpoint = setting;
    for (const containerUri of [image, `${image}1`]) {
      const { endpoint } = service.runtimes.byArn((await provision({ image: containerUri, roleArn })).arn);
      expect(endpoint.live.settings).toMatchObject({
        agentRuntimeArtifact: { containerConfiguration: { containerUri } },
        metadataConfiguration: { requireMMDSV2: true },
      });
    }
  },
);

test("an endpoint that fails is an error with AWS's reason, and the next run tries again", async () => {
  const { provision, service } = await setUp();
  const { endpoint } = service.runtimes.byArn((await provision({ image, roleArn })).arn);
  endpoint.failureReason = "The image does not start.";
  for (const options of [{ image: `${image}1` }, {}]) {
    await expect(provision(options)).rejects.toThrow(/endpoint .* is UPDATE_FAILED: The image does not start/);
  }
  expect(await provision({ dryRun: true })).toMatchObject({ action: "update" });
});

test("a denial names the action that AWS missed, and one of the endpoint's status is only a warning", async () => {
  const { provision, service } = await setUp();
  Object.assign(service.account.switches, { endpoint: "keeps-up" });
  service.account.denied.add("CreateWorkloadIdentity").add("GetAgentRuntimeEndpoint");
  await expect(provision({ image, roleArn })).rejects.toThrow(/Allow bedrock-agentcore:CreateWorkloadIdentity in/);
  service.account.denied.delete("CreateWorkloadIdentity");
  const events = [];
  expect(await provision({ image, roleArn, onEvent: (event) => events.push(event) })).toMatchObject({
    action: "create",
  });
  expect(events.find(({ type }) => type === "warning").message).toMatch(/Allow \S+GetAgentRuntimeEndpoint/);
});

test("the manual's policies allow all that provisioning needs", async () => {
  const { provision, service } = await setUp();
  for (const options of [{ image, roleArn }, { destroy: true }, interpreter, { ...interpreter, destroy: true }]) {
    await provision(options);
  }
  const manual = readFileSync(new URL("../../../../docs/aws.md", import.meta.url), "utf8");
  const statements = [...manual.matchAll(/```json(.*?)```/gs)].flatMap(([, policy]) => JSON.parse(policy).Statement);
  const allowed = statements.flatMap(({ Action }) => Action);
  expect([...service.account.needed].filter((action) => !allowed.includes(`bedrock-agentcore:${action}`))).toEqual([]);
});

test("makes one interpreter with internet access though a reply is lost, and another after a destroy", async () => {
  const { provision, service, emulator, writes } = await setUp();
  expect([await provision({ ...interpreter, dryRun: true }), writes()]).toEqual([
    { name: "sandport", action: "create" },
    [],
  ]);
  emulator.inject("drop-reply", { operation: "create-interpreter" });
  const first = await provision(interpreter);
  expect(service.interpreters.all).toMatchObject([
    { codeInterpreterArn: first.arn, status: "READY", networkConfiguration: { networkMode: "PUBLIC" } },
  ]);
  expect(await provision(interpreter)).toEqual({ ...first, action: "none" });
  for (const action of ["delete", "none"])
    expect(await provision({ ...interpreter, destroy: true })).toMatchObject({ action });
  expect(await provision(interpreter)).toMatchObject({ action: "create" });
});

test("replaces an interpreter that failed, and refuses an image, another role and a stranger's", async () => {
  const { provision, service } = await setUp();
  const { all } = service.interpreters;
  await provision(interpreter);
  all[0].status = "CREATE_FAILED";
  await provision(interpreter);
  await expect(provision({ ...interpreter, image })).rejects.toMatchObject({ code: "UNSUPPORTED" });
  await expect(provision({ ...interpreter, roleArn })).rejects.toThrow(/Destroy it first/);
  all[1].description = "Someone else's";
  await expect(provision({ ...interpreter, destroy: true })).rejects.toThrow(/sandport did not make it/);
  expect(all.map(({ status }) => status)).toEqual(["DELETED", "READY"]);
});

test("a dry run writes nothing, and destroy can be repeated", async () => {
  const { provision, writes } = await setUp();
  expect(await provision({ image, roleArn, dryRun: true })).toMatchObject({ action: "create" });
  expect(writes()).toEqual([]);
  await provision({ image, roleArn });
  expect(await provision({ destroy: true, dryRun: true })).toMatchObject({ action: "delete" });
  expect(await provision({ destroy: true })).toEqual({ name: "sandport", action: "delete" });
  expect(await provision({ destroy: true })).toMatchObject({ action: "none" });
});

test("finds its runtime past the first page, and makes one though a reply is lost", async () => {
  const { provision, emulator } = await setUp();
  await Promise.all(Array.from({ length: 10 }, (_, index) => provision({ name: `other${index}`, image, roleArn })));
  emulator.inject("drop-reply", { operation: "create-runtime" });
  const first = await provision({ image, roleArn });
  expect(await provision()).toEqual({ ...first, action: "none" });
});

test("leaves alone a runtime that it did not make, and says what a new one needs", async () => {
  const { provision, writes } = await setUp();
  await expect(provision({ name: "emulated", destroy: true })).rejects.toMatchObject({ code: "CONFLICT" });
  await expect(provision()).rejects.toThrow(/needs an image and an execution role/);
  await expect(provision({ image: "python:3", roleArn })).rejects.toThrow(/options.image must be in ECR/);
  expect(writes()).toEqual([]);
});

test.for([
  ["create-runtime", { name: "other", image, roleArn }],
  ["update-runtime", { image: `${image}1` }],
  ["delete-runtime", { destroy: true }],
])("a garbled reply to %s is an unknown outcome, which a second run settles", async ([operation, options]) => {
  const { provision, emulator, writes } = await setUp();
  await provision({ image, roleArn });
  emulator.inject("garble-reply", { operation });
  await expect(provision(options)).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN", effect: "unknown" });
  expect(writes().slice(2)).toEqual([operation]);
  await provision(options);
  expect(await provision(options)).toMatchObject({ action: "none" });
});
