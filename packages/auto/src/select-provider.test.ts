import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { runtimeProblem } from "@sandport/provider-local";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { selectProvider } from "./index.ts";

// This machine cannot be made to lack namespaces or an engine, so the one function that looks can be told to say so.
vi.mock("@sandport/provider-local", { spy: true });

const noEngine = { host: "unix:///no/such/engine.sock" };
const arn = "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/sandport-AbCdEf1234";
const setVariables = (variables) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
};
const whereBroken = (...broken) =>
  runtimeProblem.mockImplementation(async (runtime) => (broken.includes(runtime) ? `No ${runtime} here.` : undefined));
const refusal = (code, message) => ({ code, effect: "none", message: expect.stringMatching(message) });

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith("SANDPORT_")) vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  runtimeProblem.mockReset();
});

describe("O7 the name", () => {
  test.each([
    ["aws", "gcp", "aws:code-interpreter"],
    [undefined, "gcp", "gcp:shell"],
    [undefined, "local:gvisor", "local:gvisor"],
    [undefined, "", "local:namespaces"],
  ])("%s, with SANDPORT_PROVIDER=%s, gives %s", async (name, SANDPORT_PROVIDER, chosen) => {
    whereBroken();
    setVariables({ SANDPORT_PROVIDER });
    expect((await selectProvider({ name })).name).toBe(chosen);
  });

  test.each(["docker", "GCP", " gcp", "local:", "aws:shell", "constructor", ""])("%j is refused", async (name) => {
    await expect(selectProvider({ name })).rejects.toMatchObject(refusal("INVALID_INPUT", /name option.*local:docker/));
  });

  test("a refusal says when the environment chose", async () => {
    setVariables({ SANDPORT_PROVIDER: "gcp:agent" });
    await expect(selectProvider()).rejects.toMatchObject(refusal("INVALID_INPUT", /SANDPORT_PROVIDER.*image/));
  });

  test("an unknown option and a runtime at odds with the name are refused", async () => {
    await expect(selectProvider({ name: "gcp", tenantKey: "a" })).rejects.toMatchObject({ code: "UNSUPPORTED" });
    await expect(selectProvider({ name: "gcp:shell", gcp: { runtime: "agent" } })).rejects.toThrow(/gcp\.runtime/);
  });
});

describe("Kubernetes", () => {
  test("takes its settings from the environment, under the options", async () => {
    setVariables({ SANDPORT_PROVIDER: "kubernetes", SANDPORT_KUBERNETES_RUNTIME_CLASS: "kata:microvm" });
    expect(await selectProvider()).toMatchObject({ name: "kubernetes:pod", traits: { isolation: "microvm" } });
    const kubernetes = { runtimeClass: { name: "runsc", isolation: "gvisor" } };
    expect((await selectProvider({ kubernetes })).traits.isolation).toBe("gvisor");
  });

  test.each([
    ["SANDPORT_KUBERNETES_RUNTIME_CLASS", "gvisor", /NAME:ISOLATION/],
    ["SANDPORT_KUBERNETES_NAMESPACE", "a/b", /namespace must be/],
  ])("refuses %s=%s", async (name, value, message) => {
    setVariables({ [name]: value });
    await expect(selectProvider({ name: "kubernetes" })).rejects.toMatchObject(refusal("INVALID_INPUT", message));
  });
});

describe("O7 a local runtime", () => {
  test("is namespaces by default on Linux, where they really start", async () => {
    expect((await selectProvider()).name).toBe("local:namespaces");
  });

  test("moves on to Docker, and says so to onEvent or else to the process", async () => {
    whereBroken("namespaces");
    const onEvent = vi.fn();
    const warn = vi.spyOn(process, "emitWarning").mockReturnValue();
    const notice = expect.stringMatching(/local:docker.*No namespaces here/);
    expect((await selectProvider({ onEvent })).name).toBe("local:docker");
    expect(onEvent.mock.calls).toEqual([[expect.objectContaining({ type: "warning", message: notice })]]);
    await selectProvider({ name: "local" });
    expect(warn.mock.calls).toEqual([[notice, "SandportWarning"]]);
  });

  test("is never swapped once named", async () => {
    whereBroken("namespaces");
    const named = selectProvider({ name: "local:namespaces" });
    await expect(named).rejects.toMatchObject(refusal("PROVIDER_UNAVAILABLE", /name option.*No namespaces here/));
  });

  test("is refused with both reasons when nothing can isolate", async () => {
    whereBroken("namespaces", "docker");
    await expect(selectProvider()).rejects.toMatchObject(
      refusal("PROVIDER_UNAVAILABLE", /default.*namespaces.*docker/),
    );
  });

  test("is refused when its engine really is missing", async () => {
    const named = selectProvider({ name: "local:docker", local: noEngine });
    await expect(named).rejects.toMatchObject(refusal("PROVIDER_UNAVAILABLE", /name option.*engine\.sock/));
  });

  test("is Docker by default on macOS, and has to be named on a platform with no default", async () => {
    whereBroken();
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
    expect((await selectProvider()).name).toBe("local:docker");
    platform.mockReturnValue("freebsd");
    await expect(selectProvider()).rejects.toMatchObject(refusal("UNSUPPORTED", /by default.*freebsd/));
  });

  test("does not drop an image that it cannot run", async () => {
    whereBroken();
    await expect(selectProvider({ local: { image: "alpine" } })).rejects.toMatchObject(refusal("UNSUPPORTED", /image/));
  });
});

describe("settings from the environment", () => {
  test("reach Google Cloud, under the options", async () => {
    await using emulator = await startGcpEmulator();
    const { endpoint, project, auth } = emulator.options;
    setVariables({
      SANDPORT_PROVIDER: "gcp",
      SANDPORT_GCP_ENDPOINT: endpoint,
      SANDPORT_GCP_PROJECT: "overridden",
      SANDPORT_GCP_ACCESS_TOKEN: await auth.getAccessToken(),
    });
    await using provider = await selectProvider({ gcp: { project, endpoint: undefined } });
    expect(emulator.requests).toEqual([]);
    expect(await provider.list()).toEqual([]);
    expect(emulator.requests[0].path).toContain(`/projects/${project}/`);
  });

  test("reach AWS", async () => {
    await using emulator = await startAwsEmulator();
    const { endpoint, region, credentials } = emulator.options;
    setVariables({ SANDPORT_AWS_ENDPOINT: endpoint, SANDPORT_AWS_REGION: region });
    await using provider = await selectProvider({ name: "aws", aws: { credentials } });
    expect(await provider.list()).toEqual([]);
    expect(emulator.requests).not.toEqual([]);
  });

  test("count only for the runtime that they belong to", async () => {
    whereBroken();
    setVariables({ SANDPORT_AWS_RUNTIME_ARN: arn, SANDPORT_GCP_IMAGE: "my/image", SANDPORT_LOCAL_IMAGE: "alpine" });
    const names = ["aws:code-interpreter", "aws:agent-runtime", "gcp:shell", "gcp:agent", "local:namespaces"];
    for (const name of names) expect((await selectProvider({ name })).name).toBe(name);
  });
});
