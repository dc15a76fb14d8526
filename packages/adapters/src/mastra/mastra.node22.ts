import { Agent } from "@mastra/core/agent";
import {
  DirectoryNotEmptyError,
  DirectoryNotFoundError,
  FileExistsError,
  FileNotFoundError,
  IsDirectoryError,
  NotDirectoryError,
  StaleFileError,
  type Workspace,
} from "@mastra/core/workspace";
import { describe, expect, test, vi } from "vitest";
import { describeAgentStory, type Step } from "../../test/agent-story.ts";
import { SURVIVORS, withBadEndings } from "../../test/bad-endings.ts";
import { LIFETIMES, notingExtensions } from "../../test/extensions.ts";
import { useLocalProvider } from "../../test/local-provider.ts";
import { type Call, scriptedModel } from "../../test/scripted-model.ts";
import { SERVER } from "../../test/server.ts";
import { mastraWorkspace } from "./index.ts";

function callFor(step: Step): Call {
  if ("run" in step) return ["mastra_workspace_execute_command", { command: step.run }];
  if ("read" in step) return ["mastra_workspace_read_file", { path: step.read }];
  return ["mastra_workspace_write_file", { path: step.write, content: step.content }];
}

async function play(workspace: Workspace, script: Parameters<typeof scriptedModel>[0]): Promise<string[]> {
  const { model, shown } = scriptedModel(script);
  await new Agent({ id: "coder", name: "coder", instructions: "Work.", model, workspace }).generate("Go.", {
    maxSteps: 20,
  });
  return shown;
}

describeAgentStory(async (provider, steps, limits) => {
  const workspace = mastraWorkspace(provider, limits);
  return play(workspace, steps.map(callFor)).finally(() => workspace.destroy());
});

describe("a workspace's life", () => {
  const provider = useLocalProvider();

  test("starts at first use, keeps its files over a stop, and ends at destroy", async () => {
    const workspace = mastraWorkspace(provider);
    expect(await provider.list()).toEqual([]);
    const [, first] = await Promise.all([
      workspace.filesystem.writeFile("a", "kept"),
      workspace.sandbox.processes?.spawn("sleep 600"),
    ]);
    expect(await provider.list()).toHaveLength(1);
    await workspace.sandbox.stop?.();
    expect(await first?.wait()).toMatchObject({ killed: true });
    expect(await workspace.filesystem.readFile("a", { encoding: "utf8" })).toBe("kept");
    await workspace.destroy();
    expect(await provider.list()).toEqual([]);
  });

  test("tells an agent of the survivors of a process that it kills", async () => {
    const workspace = mastraWorkspace(withBadEndings(provider));
    const shown = await play(workspace, [
      ["mastra_workspace_execute_command", { command: "sleep 600", background: true }],
      ([first]) => ["mastra_workspace_kill_process", { pid: /PID: ([\w-]+)/.exec(first)?.[1] }],
    ]).finally(() => workspace.destroy());
    expect(shown[1]).toContain(SURVIVORS);
  });

  test("is not kept alive by a background process that nobody waits for", async () => {
    const workspace = mastraWorkspace(provider, { create: { ttlMs: 12_000 }, keepAliveMs: 12_000 });
    const server = await workspace.sandbox.processes?.spawn("sleep 600", { abortSignal: new AbortController().signal });
    await vi.waitUntil(() => server?.exitCode !== undefined, 60_000);
    expect(await provider.list()).toEqual([]);
    await workspace.destroy();
  });

  test.for(LIFETIMES)("is extended only as far as %s allows", async ([, options, extensions]) => {
    const noting = notingExtensions(provider);
    const workspace = mastraWorkspace(noting.provider, options);
    await workspace.filesystem.exists("a").finally(() => workspace.destroy());
    expect([...new Set(noting.asked)]).toEqual(extensions);
  });

  test("is not extended if someone else made the sandbox", async () => {
    await provider.getOrCreate({ name: "theirs" }, { ttlMs: 600_000 });
    const noting = notingExtensions(provider);
    const workspace = mastraWorkspace(noting.provider, { name: "theirs" });
    await workspace.filesystem.exists("a").finally(() => workspace.destroy());
    expect(noting.asked).toEqual([]);
  });

  test("has a URL for any port with forwardPorts, until it is destroyed", async () => {
    const workspace = mastraWorkspace(provider, { forwardPorts: true });
    const { processes, networking } = workspace.sandbox;
    await processes?.spawn(SERVER);
    const url = await networking?.getPortUrl(8123);
    await vi.waitFor(async () => expect(await (await fetch(url)).text()).toBe("from inside"), 60_000);
    expect(await networking?.getPortUrl(8123)).toBe(url);
    expect(await networking?.getPortUrl(0)).toBeNull();
    await workspace.destroy();
    await expect(fetch(url)).rejects.toThrow();
  });

  test("is shared by name", async () => {
    await mastraWorkspace(provider, { name: "team" }).filesystem.writeFile("a", "shared");
    const result = await mastraWorkspace(provider, { name: "team" }).sandbox.executeCommand?.("cat", ["a"]);
    expect(result?.stdout).toBe("shared");
  });
});

describe.concurrent("a workspace", () => {
  const workspace = mastraWorkspace(useLocalProvider(), { create: { ports: [8000] } });
  const { filesystem: files, sandbox } = workspace;

  test("lets an agent start, watch and kill background processes", async () => {
    const pid = (shown: string) => /PID: ([\w-]+)/.exec(shown)?.[1];
    const shown = await play(workspace, [
      ["mastra_workspace_execute_command", { command: "echo built", background: true }],
      ([first]) => ["mastra_workspace_get_process_output", { pid: pid(first), wait: true }],
      ["mastra_workspace_execute_command", { command: "sleep 600", background: true }],
      ([, , third]) => ["mastra_workspace_kill_process", { pid: pid(third) }],
    ]);
    expect(shown[1]).toContain("built");
    expect(shown[3]).toContain("has been killed");
  });

  test("feeds a process, and reports a timeout and an abort as Mastra's own sandbox does", async () => {
    const cat = await sandbox.processes?.spawn("cat");
    await cat?.sendStdin("typed");
    await cat?.closeStdin();
    expect(await cat?.wait()).toMatchObject({ success: true, stdout: "typed" });
    expect(await sandbox.executeCommand?.("sleep", ["600"], { timeout: 200 })).toMatchObject({
      exitCode: 124,
      timedOut: true,
    });
    const abort = new AbortController();
    const options = { abortSignal: abort.signal, onStdout: () => abort.abort() };
    expect(await sandbox.executeCommand?.("echo go; sleep 600", [], options)).toMatchObject({
      killed: true,
      timedOut: false,
    });
  });

  test("runs nothing for a signal that was already aborted, and says so in the result", async () => {
    const result = await sandbox.executeCommand?.("touch", ["never"], { abortSignal: AbortSignal.abort() });
    expect(result).toMatchObject({ success: false, killed: true, timedOut: false });
    expect(await files.exists("never")).toBe(false);
  });

  test("has a URL for a declared port only", async () => {
    expect(await sandbox.networking?.getPortUrl(8000)).toMatch(/^http:\/\/127\.0\.0\.1:\d+/);
    expect(await sandbox.networking?.getPortUrl(9000)).toBeNull();
  });

  test("appends, copies, moves and lists, whatever a name holds", async () => {
    const odd = "tree/-it's $odd.txt";
    await files.appendFile(odd, "one");
    await files.appendFile(odd, Buffer.from("two"));
    await files.copyFile(odd, "tree/deep/copy.md");
    await files.copyFile("tree", "forest", { recursive: true });
    await files.moveFile("forest/deep/copy.md", "forest/deep/moved.md");
    expect(await files.readFile("forest/deep/moved.md")).toEqual(Buffer.from("onetwo"));
    const names = async (options: object) => (await files.readdir("forest", options)).map(({ name }) => name).sort();
    expect(await names({})).toEqual(["-it's $odd.txt", "deep"]);
    expect(await names({ recursive: true, extension: "md" })).toEqual(["deep", "deep/moved.md"]);
    expect(await names({ recursive: true, maxDepth: 0 })).toEqual(["-it's $odd.txt", "deep"]);
  });

  test("throws Mastra's own file errors", async () => {
    await files.writeFile("full/a", "a");
    await expect(files.readFile("missing")).rejects.toThrow(FileNotFoundError);
    await expect(files.stat("missing")).rejects.toThrow(FileNotFoundError);
    await expect(files.readdir("missing")).rejects.toThrow(DirectoryNotFoundError);
    await expect(files.writeFile("missing/a", "", { recursive: false })).rejects.toThrow(DirectoryNotFoundError);
    await expect(files.readFile("full")).rejects.toThrow(IsDirectoryError);
    await expect(files.deleteFile("full")).rejects.toThrow(IsDirectoryError);
    await expect(files.rmdir("full")).rejects.toThrow(DirectoryNotEmptyError);
    await expect(files.rmdir("full/a")).rejects.toThrow(NotDirectoryError);
    await expect(files.writeFile("full/a", "", { overwrite: false })).rejects.toThrow(FileExistsError);
    await expect(files.writeFile("full/a", "", { expectedMtime: new Date(0) })).rejects.toThrow(StaleFileError);
    await files.writeFile("full/a", "b", { expectedMtime: (await files.stat("full/a")).modifiedAt });
    await files.deleteFile("missing", { force: true });
    await files.rmdir("full", { recursive: true });
    expect(await files.exists("full")).toBe(false);
  });
});
