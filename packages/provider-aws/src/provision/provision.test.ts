import { openAwsEmulator } from "@sandport/emulators/internal";
import { expect, onTestFinished, test } from "vitest";
import { aws } from "../aws.ts";
import { provisionAws } from "./provision.ts";

const image = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1";
const roleArn = "arn:aws:iam::123456789012:role/sandbox";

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
  const { action, runtimeArn } = await provision({ image, roleArn, onEvent: (event) => events.push(event.message) });
  await using provider = aws({ ...connection, runtime: "agent-runtime", runtimeArn });
  await using box = await provider.create();
  expect([action, (await box.run("echo hi")).stdout]).toEqual(["create", "hi\n"]);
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

test("a new image is an update that keeps the rest", async () => {
  const { provision, service } = await setUp();
  const { runtimeArn } = await provision({ image, roleArn });
  const runtime = service.runtimes.byArn(runtimeArn);
  runtime.settings.environmentVariables = { SET_IN: "the console" };
  const before = runtime.settings;
  expect(await provision({ image: `${image}1` })).toMatchObject({ action: "update", runtimeArn });
  const agentRuntimeArtifact = { containerConfiguration: { containerUri: `${image}1` } };
  expect(runtime.settings).toEqual({ ...before, agentRuntimeArtifact });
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
