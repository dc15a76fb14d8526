// The emulator has to be as unkind as AWS. These tests meet it with the bare AWS client, and no provider in between.
import * as sdk from "@aws-sdk/client-bedrock-agentcore";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openAwsEmulator } from "./start-aws-emulator.ts";

const codeInterpreterIdentifier = "aws.codeinterpreter.v1";
let opened: Awaited<ReturnType<typeof openAwsEmulator>>;
let client: sdk.BedrockAgentCore;
let sessionId: string;

const clientWith = (options = {}) => {
  const { endpoint, region, credentials } = opened.emulator.options;
  return new sdk.BedrockAgentCore({ endpoint, region, credentials, maxAttempts: 1, ...options });
};
const start = async (input = {}) =>
  (await client.startCodeInterpreterSession({ codeInterpreterIdentifier, ...input })).sessionId;
const list = (from = client) => from.listCodeInterpreterSessions({ codeInterpreterIdentifier, maxResults: 100 });

async function invoke(name, toolArguments, { id = sessionId, abortSignal = undefined } = {}) {
  const input = { codeInterpreterIdentifier, sessionId: id, name, arguments: toolArguments };
  for await (const event of (await client.invokeCodeInterpreter(input, { abortSignal })).stream) return event.result;
}
const execute = async (command, options?) => (await invoke("executeCommand", { command }, options)).structuredContent;

describe.skipIf(process.platform !== "linux")("the AWS emulator (needs Linux)", () => {
  beforeAll(async () => {
    opened = await openAwsEmulator();
    client = clientWith();
    sessionId = await start();
  });
  afterAll(() => opened.emulator.close());

  test("checks the key, the signature and the region", async () => {
    const { credentials } = opened.emulator.options;
    for (const [options, name] of [
      [{ credentials: { ...credentials, accessKeyId: "OTHER" } }, "UnrecognizedClientException"],
      [{ credentials: { ...credentials, secretAccessKey: "wrong" } }, "InvalidSignatureException"],
      [{ region: "eu-west-1" }, "InvalidSignatureException"],
      [{ systemClockOffset: 3_600_000 }, "InvalidSignatureException"],
    ]) {
      await expect(list(clientWith(options))).rejects.toMatchObject({ name });
    }
    expect((await fetch(`${opened.emulator.url}/runtimes/`, { method: "POST" })).status).toBe(403);
  });

  test("runs a command on a terminal, which merges its streams and rewrites line ends", async () => {
    expect(await execute("[ -t 0 ] && [ -t 1 ] && echo a; printf 'b\\r\\n' >&2")).toMatchObject({
      stdout: "a\r\nb\r\r\n",
      stderr: "",
    });
    expect(await execute("echo oops; exit 3")).toMatchObject({ stdout: "", stderr: "oops\r\n", exitCode: 3 });
  });

  test("kills a command's background children, and lets a task live", async () => {
    await execute("nohup sleep 7001 >/dev/null 2>&1 & setsid sleep 7002 >/dev/null 2>&1 & sleep 0.2");
    await invoke("startCommandExecution", { command: "exec sleep 7003" });
    const sleepers = async () => (await execute("cat /proc/[0-9]*/cmdline; true")).stdout.match(/(?<=sleep.)700\d/g);
    await expect.poll(async () => [...new Set(await sleepers())], { timeout: 30_000 }).toEqual(["7003"]);
  });

  test("hangs on a command over 128 KB", async () => {
    const abortSignal = AbortSignal.timeout(500);
    await expect(execute(`: ${"x".repeat(130_000)}`, { abortSignal })).rejects.toMatchObject({ name: "AbortError" });
  });

  test("takes only relative paths, and fails inside a 200", async () => {
    expect(await invoke("writeFiles", { content: [{ path: "/tmp/x", text: "" }] })).toMatchObject({ isError: true });
    expect(await invoke("readFiles", { paths: ["missing"] })).toMatchObject({ isError: true });
    await invoke("writeFiles", { content: [{ path: "x", blob: Uint8Array.of(255) }] });
    expect([...(await invoke("readFiles", { paths: ["x"] })).content[0].resource.blob]).toEqual([255]);
  });

  test("refuses the eleventh call at once", async () => {
    const id = await start();
    const calls = Array.from({ length: 11 }, () => execute("sleep 600", { id }));
    await expect(Promise.race(calls)).rejects.toMatchObject({ name: "ServiceQuotaExceededException" });
    await client.stopCodeInterpreterSession({ codeInterpreterIdentifier, sessionId: id });
    await Promise.allSettled(calls);
  });

  test("ends a session at its timeout, words that as AWS does, and pages by ten", async () => {
    const ids = await Promise.all(Array.from({ length: 10 }, () => start({ sessionTimeoutSeconds: 1 })));
    await expect.poll(() => opened.emulator.sandboxIds(), { timeout: 30_000 }).toEqual([sessionId]);
    await expect(execute("true", { id: ids[0] })).rejects.toMatchObject({
      name: "ValidationException",
      message: `Code interpreter session ${ids[0]} is not active`,
    });
    expect(await list()).toMatchObject({ items: { length: 10 }, nextToken: expect.any(String) });
    await expect(start({ sessionTimeoutSeconds: 28_801 })).rejects.toMatchObject({ name: "ValidationException" });
  });

  test("throttles past its quota", async () => {
    opened.service.account.quotas.interpreterCallsPerSecond = 1;
    const outcomes = await Promise.allSettled(Array.from({ length: 30 }, () => list()));
    expect(outcomes.map((outcome) => outcome.reason?.name)).toContain("ThrottlingException");
  });
});
