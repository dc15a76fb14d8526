import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Runner, RunState, tool } from "@openai/agents-core";
import {
  Manifest,
  SandboxAgent,
  SandboxWorkspaceReadNotFoundError,
  urlForExposedPort,
} from "@openai/agents-core/sandbox";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { SandboxError } from "@sandport/core";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { describeAgentStory, type Step } from "../../test/agent-story.ts";
import { LIFETIMES, notingExtensions } from "../../test/extensions.ts";
import { useLocalProvider } from "../../test/local-provider.ts";
import { overriding } from "../../test/overriding.ts";
import { SERVER } from "../../test/server.ts";
import { openAiSandboxClient } from "./index.ts";

const runner = new Runner({ tracingDisabled: true });

function turnFor(step: Step, index: number) {
  const callId = `call_${index}`;
  if ("write" in step) {
    const operation = { type: "create_file", path: step.write, diff: `+${step.content}` } as const;
    return [{ type: "apply_patch_call", callId, status: "completed", operation } as const];
  }
  return [functionCall("exec_command", { cmd: "run" in step ? step.run : `cat ${step.read}` }, { callId })];
}

function shownTo(model: ScriptedModel): string[] {
  const input = model.calls.at(-1)?.request.input ?? [];
  return (typeof input === "string" ? [] : input).flatMap((item) => {
    if (item.type === "apply_patch_call_output") return [item.output ?? item.status];
    return item.type === "function_call_result" ? [(item.output as { text: string }).text] : [];
  });
}

describeAgentStory(async (provider, steps, limits) => {
  const model = new ScriptedModel([...steps.map(turnFor), [assistantMessage("done")]]);
  const sandbox = { client: openAiSandboxClient(provider, limits) };
  await runner.run(new SandboxAgent({ name: "coder", model }), "Go.", { sandbox, maxTurns: 20 });
  model.assertComplete();
  return shownTo(model);
});

describe("a run that is saved and resumed", () => {
  const provider = useLocalProvider();
  const deploy = tool({
    name: "deploy",
    description: "",
    parameters: z.object({}),
    needsApproval: true,
    execute: () => "ok",
  });
  const agentWith = (model: ScriptedModel) => {
    const defaultManifest = new Manifest({ environment: { TOKEN: { value: "hunter2", ephemeral: true } } });
    return new SandboxAgent({ name: "coder", model, tools: [deploy], defaultManifest });
  };

  async function pause(turns = [turnFor({ run: "echo kept > note" }, 0)]): Promise<string> {
    const model = new ScriptedModel([...turns, [functionCall("deploy", {}, { callId: "ask" })]]);
    const result = await runner.run(agentWith(model), "Go.", { sandbox: { client: openAiSandboxClient(provider) } });
    return result.state.toString();
  }

  async function resume(saved: string, turns = [turnFor({ run: "cat note; echo $TOKEN" }, 1)]): Promise<string[]> {
    const model = new ScriptedModel([...turns, [assistantMessage("done")]]);
    const agent = agentWith(model);
    const state = await RunState.fromString(agent, saved);
    for (const interruption of state.getInterruptions()) state.approve(interruption);
    await runner.run(agent, state, { sandbox: { client: openAiSandboxClient(provider) } });
    return shownTo(model);
  }

  test("finds its files and variables, saves no secret, and ends the sandbox when it finishes", async () => {
    const saved = await pause();
    expect(saved).not.toContain("hunter2");
    expect(await provider.list()).toHaveLength(1);
    expect((await resume(saved)).at(-1)).toContain("kept\nhunter2");
    expect(await provider.list()).toEqual([]);
  });

  test("comes back to a terminal where it left off", async () => {
    const cmd = "echo first; touch asked; read -r name; echo hello $name; test -t 0 && exit 3";
    const type = (callId, input) => [functionCall("write_stdin", { session_id: 1, ...input }, { callId })];
    const saved = await pause([
      [functionCall("exec_command", { cmd, tty: true, yield_time_ms: 0 }, { callId: "open" })],
      turnFor({ run: "until test -e asked; do sleep 0.1; done" }, 0),
      type("look", { yield_time_ms: 1000 }),
    ]);
    const [opened, , looked, , answered, late, unknown] = await resume(saved, [
      type("answer", { chars: "Ada\n", yield_time_ms: 60_000 }),
      type("late", { chars: "x" }),
      type("unknown", { session_id: 2 }),
    ]);
    expect(opened).toContain("Process running with session ID 1");
    expect((opened + looked + answered).match(/first/g)).toHaveLength(1);
    expect(answered).toMatch(/exited with code 3\n.*Ada\nhello Ada\n$/s);
    expect(late).toMatch(/exited with code 3.*nothing was typed/s);
    expect(unknown).toContain("There is no session 2");
  });

  test("says so when the sandbox ended meanwhile", async () => {
    const saved = await pause();
    for (const { id } of await provider.list()) await provider.terminate(id);
    await expect(resume(saved)).rejects.toThrow(/has ended.*ttlMs/);
  });
});

describe("a session's life", () => {
  const provider = useLocalProvider();

  test.for(LIFETIMES)("is extended only as far as %s allows", async ([, options, extensions]) => {
    const noting = notingExtensions(provider);
    const session = await openAiSandboxClient(noting.provider, options).create();
    await session.pathExists?.("a").finally(() => session.close?.());
    expect([...new Set(noting.asked)]).toEqual(extensions);
  });
});

describe("a session", () => {
  const provider = useLocalProvider();
  const client = openAiSandboxClient(provider);

  test.for([
    ["git_repo", { manifest: { entries: { repo: { type: "git_repo", repo: "a/b" } } } }],
    ["users", { manifest: { users: [{ name: "ada" }] } }],
    ["snapshot", { snapshot: { type: "local" } }],
    ["sandbox.options", { options: { image: "x" } }],
    ["outside the current folder", { manifest: { entries: { a: { type: "local_dir", src: tmpdir() } } } }],
  ] as const)("is refused for %s, and leaves no sandbox", async ([reason, args]) => {
    await expect(client.create(args as never)).rejects.toThrow(reason);
    expect(await provider.list()).toEqual([]);
  });

  test("lays out its manifest", async ({ onTestFinished }) => {
    const source = await mkdtemp(join(tmpdir(), "sandport-"));
    onTestFinished(() => rm(source, { recursive: true }));
    await writeFile(join(source, "data.txt"), "from the host\n");
    const manifest = new Manifest({
      root: "/tmp/project",
      extraPathGrants: [{ path: source, readOnly: true }],
      entries: {
        bin: { type: "dir", children: { go: { type: "file", content: "cat data/data.txt", permissions: 0o750 } } },
        data: { type: "local_dir", src: source },
      },
    });
    const session = await client.create(manifest);
    await session.materializeEntry?.({ path: "later.txt", entry: { type: "file", content: "added\n" } });
    const shown = await session.execCommand?.({ cmd: "pwd; stat -c %a bin/go; bin/go; cat later.txt" });
    expect(shown).toContain("/tmp/project\n750\nfrom the host\nadded\n");
    expect(await session.listDir?.({ path: "bin" })).toEqual([{ name: "go", path: "bin/go", type: "file" }]);
    expect([await session.directoryExists?.("bin"), await session.pathExists?.("nothing")]).toEqual([true, false]);
  });

  test("works in the sandbox's workdir where /workspace cannot be made, and tells the model", async () => {
    const box = await provider.create();
    const mkdir = () =>
      Promise.reject(new SandboxError("GUEST_REFUSED", "Denied.", { effect: "none", errno: "EACCES" }));
    const locked = overriding(box, { workdir: "/tmp", files: overriding(box.files, { mkdir }) });
    const sandbox = { client: openAiSandboxClient(overriding(provider, { create: async () => locked })) };
    const model = new ScriptedModel([turnFor({ run: "pwd; cat a.txt" }, 0), [assistantMessage("done")]]);
    const defaultManifest = new Manifest({ entries: { "a.txt": { type: "file", content: "laid out" } } });
    await runner.run(new SandboxAgent({ name: "coder", model, defaultManifest }), "Go.", { sandbox });
    expect(shownTo(model)[0]).toContain("/tmp\nlaid out");
    expect(model.calls[0].request.systemInstructions).toMatch(/^\/tmp$/m);
  });

  test("reaches a server on a port that was not declared, which Ctrl-C stops", async () => {
    const session = await client.create();
    await session.execCommand?.({ cmd: `exec ${SERVER}`, tty: true, yieldTimeMs: 0 });
    const url = urlForExposedPort(await session.resolveExposedPort?.(8123), "http");
    await vi.waitFor(async () => expect(await (await fetch(url)).text()).toBe("from inside"), 60_000);
    expect(await session.writeStdin?.({ sessionId: 1, chars: "\x03", yieldTimeMs: 60_000 })).toContain("code 130");
    await session.close?.();
    await expect(fetch(url)).rejects.toThrow();
  });

  test("patches files, keeps to its root, and refuses what it cannot do", async () => {
    const session = await client.create();
    const editor = session.createEditor?.();
    await editor?.createFile({ type: "create_file", path: "a.txt", diff: "+one\n+two\n" });
    await editor?.updateFile({ type: "update_file", path: "a.txt", diff: "@@\n one\n-two\n+2\n", moveTo: "b/b.txt" });
    expect(Buffer.from((await session.readFile?.({ path: "b/b.txt" })) ?? "").toString()).toMatch(/^one\n2\n?$/);
    await expect(session.readFile?.({ path: "a.txt" })).rejects.toThrow(SandboxWorkspaceReadNotFoundError);
    await expect(editor?.deleteFile({ type: "delete_file", path: "a.txt" })).rejects.toThrow("No such file");
    await expect(session.readFile?.({ path: "../etc/passwd" })).rejects.toThrow("must not escape root");
    await expect(session.execCommand?.({ cmd: "true", runAs: "root" })).rejects.toThrow("runAs");
    expect(await session.execCommand?.({ cmd: "seq 1000", maxOutputTokens: 2 })).toMatch(/were cut.*\n99\n1000\n$/);

    await session.execCommand?.({ cmd: String.raw`printf '\211PNG\r\n\032\n' > dot.png` });
    expect(await session.viewImage?.({ path: "dot.png" })).toMatchObject({ image: { mediaType: "image/png" } });
  });
});
