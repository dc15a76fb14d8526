import { text } from "node:stream/consumers";
import type { Sandbox } from "@sandport/core";
import { startGcpEmulator } from "@sandport/emulators";
import { gcp } from "@sandport/provider-gcp";
import { generateText, isStepCount, tool } from "ai";
import { beforeAll, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { describeAgentStory } from "../../test/agent-story.ts";
import { GAP, SURVIVORS, withBadEndings } from "../../test/bad-endings.ts";
import { useLocalProvider } from "../../test/local-provider.ts";
import { type Call, scriptedModel } from "../../test/scripted-model.ts";
import { type AiSdkSandbox, aiSdkSandbox } from "./index.ts";

const tools = {
  run: tool({
    inputSchema: z.object({ run: z.string() }),
    execute: ({ run }, { experimental_sandbox: box, abortSignal }) => box?.run({ command: run, abortSignal }),
  }),
  write: tool({
    inputSchema: z.object({ write: z.string(), content: z.string() }),
    execute: ({ write, content }, { experimental_sandbox: box }) => box?.writeTextFile({ path: write, content }),
  }),
  read: tool({
    inputSchema: z.object({ read: z.string() }),
    execute: ({ read }, { experimental_sandbox: box }) => box?.readTextFile({ path: read }),
  }),
};

describeAgentStory(async (provider, steps, limits) => {
  await using box = await provider.create();
  const { model, shown } = scriptedModel(steps.map((step): Call => [Object.keys(step)[0], step]));
  const experimental_sandbox = aiSdkSandbox(box, limits);
  await generateText({ model, tools, prompt: "Go.", experimental_sandbox, stopWhen: isStepCount(20) });
  return shown;
});

describe.concurrent("the session", () => {
  const provider = useLocalProvider();
  let box: Sandbox;
  let session: AiSdkSandbox;
  beforeAll(async () => {
    box = await provider.create();
    session = aiSdkSandbox(box);
  });
  const started = (path: string) => vi.waitUntil(() => box.files.stat(path), { timeout: 60_000 });
  const isAlive = async (pidFile: string) => (await box.run(`kill -0 "$(cat ${pidFile})"`)).ok;

  test("runs in a folder with variables, and keeps the streams apart", async () => {
    await box.files.mkdir("sub");
    const result = await session.run({ command: "pwd; echo $A >&2; exit 2", workingDirectory: "sub", env: { A: "a" } });
    expect(result).toEqual({ exitCode: 2, stdout: `${box.workdir}/sub\n`, stderr: "a\n" });
  });

  test("keeps to maxOutputLength, and gives the original lengths", async () => {
    const result = await session.run({ command: "printf 0123456789; printf é >&2", maxOutputLength: 4 });
    expect(result).toEqual({ exitCode: 0, stdout: "6789", stderr: "é", stdoutLength: 10, stderrLength: 1 });
    await expect(session.run({ command: "true", maxOutputLength: 0 })).rejects.toThrow("maxOutputLength");
  });

  test("runs a tool call once, and the same id of another run again", async () => {
    const call = (runId: string) =>
      session.run({ command: "echo x >> calls; wc -l < calls", toolCall: { runId, toolCallId: "call_0" } });
    expect([await call("a"), await call("a"), await call("b")].map(({ stdout }) => Number(stdout))).toEqual([1, 1, 2]);
  });

  test("runs a tool call on a provider that has no idempotency keys", async () => {
    await using cloud = await startGcpEmulator({ runtime: "plain-agent", backing: provider });
    await using plain = gcp(cloud.options);
    await using remote = await plain.create();
    const result = await aiSdkSandbox(remote).run({ command: "echo hi", toolCall: { runId: "a", toolCallId: "1" } });
    expect(result.stdout).toBe("hi\n");
  });

  test.for(["run", "tool-call", "spawn"])(
    "an abort ends the command of a %s, and rejects with its reason",
    async (kind) => {
      const abort = new AbortController();
      const request = {
        command: `echo $$ > ${kind}.new; mv ${kind}.new ${kind}.pid; sleep 600`,
        abortSignal: abort.signal,
      };
      const toolCall = kind === "tool-call" ? { runId: "a", toolCallId: "1" } : undefined;
      const outcome = kind === "spawn" ? (await session.spawn(request)).wait() : session.run({ ...request, toolCall });
      await started(`${kind}.pid`);
      const reason = new Error("enough");
      abort.abort(reason);
      await expect(outcome).rejects.toBe(reason);
      expect(await isAlive(`${kind}.pid`)).toBe(false);
    },
  );

  test("spawns a process with live streams and standard input", async () => {
    const child = await session.spawn({ command: "cat; echo bye >&2; exit 4", stdin: true });
    const [input, output] = [child.stdin.getWriter(), child.stdout.getReader()];
    await input.write(Buffer.from("ping"));
    expect(Buffer.from((await output.read()).value ?? []).toString()).toBe("ping");
    await input.close();
    expect(await child.wait()).toEqual({ exitCode: 4 });
    expect(await text(child.stderr)).toBe("bye\n");
  });

  test("kills a process, as often as asked", async () => {
    const child = await session.spawn({ command: "sleep 600" });
    expect(child).not.toHaveProperty("stdin");
    await child.kill();
    await child.kill();
    expect(await child.wait()).toEqual({ exitCode: 143 });
  });

  test("tells of a spawned process's survivors and lost output on its stderr", async () => {
    await using stubborn = await withBadEndings(provider).create();
    const child = await aiSdkSandbox(stubborn).spawn({ command: "echo out; echo err >&2" });
    expect(await text(child.stdout)).toBe("out\n");
    expect(await text(child.stderr)).toBe(`err\n${GAP}\n${SURVIVORS}\n`);
  });

  test("answers null for what is missing", async () => {
    const methods = ["readFile", "readBinaryFile", "readTextFile", "stat", "listDirectory"] as const;
    for (const method of methods) expect(await session[method]({ path: "missing" }), method).toBeNull();
    expect(await session.deleteFile({ path: "missing" })).toBe(false);
  });

  test("reads and writes streams, encodings and line ranges", async () => {
    await session.writeFile({ path: "a/b/lines.txt", content: new Blob(["one\ntwo\nthree\n"]).stream() });
    expect(await text((await session.readFile({ path: "a/b/lines.txt" })) as ReadableStream)).toBe("one\ntwo\nthree\n");
    expect(await session.readTextFile({ path: "a/b/lines.txt", startLine: 2, endLine: 99 })).toBe("two\nthree");
    expect(await session.readTextFile({ path: "a/b/lines.txt", endLine: 1 })).toBe("one");
    await session.writeTextFile({ path: "latin", content: "é", encoding: "latin1" });
    expect([...((await session.readBinaryFile({ path: "latin" })) ?? [])]).toEqual([0xe9]);
    await expect(session.readTextFile({ path: "latin", encoding: "ebcdic" })).rejects.toThrow("ebcdic");
  });

  test("deletes a link to a folder, but no folder", async () => {
    await box.run("mkdir -p tree/empty && ln -s empty tree/link");
    expect(await session.listDirectory({ path: "tree" })).toContainEqual({ name: "link", type: "symlink" });
    await expect(session.deleteFile({ path: "tree/empty" })).rejects.toMatchObject({ errno: "EISDIR" });
    await expect(session.writeTextFile({ path: "tree/empty", content: "" })).rejects.toMatchObject({ errno: "EISDIR" });
    expect(await session.deleteFile({ path: "tree/link" })).toBe(true);
    expect(await session.listDirectory({ path: "tree" })).toEqual([{ name: "empty", type: "directory" }]);
  });
});
