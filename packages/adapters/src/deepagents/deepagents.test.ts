import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { MemorySaver } from "@langchain/langgraph";
import type { Sandbox } from "@sandport/core";
import { createDeepAgent } from "deepagents";
import { createMiddleware } from "langchain";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { describeAgentStory, type Step } from "../../test/agent-story.ts";
import { notingExtensions } from "../../test/extensions.ts";
import { useLocalProvider } from "../../test/local-provider.ts";
import { overriding } from "../../test/overriding.ts";
import { deepAgentsBackend } from "./index.ts";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  vi.stubEnv(name, "false");
}

const input = { messages: [{ role: "user", content: "Go." }] };

function scripted({ workdir }: Sandbox, steps: Step[]) {
  const model = fakeModel();
  for (const [index, step] of steps.entries()) {
    const id = `call_${index}`;
    if ("run" in step) model.respondWithTools([{ id, name: "execute", args: { command: step.run } }]);
    else if ("read" in step)
      model.respondWithTools([{ id, name: "read_file", args: { file_path: `${workdir}/${step.read}` } }]);
    else
      model.respondWithTools([
        { id, name: "write_file", args: { file_path: `${workdir}/${step.write}`, content: step.content } },
      ]);
  }
  return model.respond(new AIMessage("done"));
}

describeAgentStory(async (provider, steps, limits) => {
  await using box = await provider.create();
  const model = scripted(box, steps);
  await createDeepAgent({ model, backend: deepAgentsBackend(box, limits) }).invoke(input);
  return (model.calls.at(-1)?.messages ?? []).filter(({ type }) => type === "tool").map(({ text }) => text);
});

describe.concurrent("the backend", () => {
  const provider = useLocalProvider();
  let box: Sandbox;
  beforeAll(async () => {
    box = await provider.create();
  });

  test("runs a command once when its run crashes and is resumed, and again in a new run", async () => {
    const steps = [{ run: "echo x >> resumed" }];
    let crashes = 1;
    const crashAfterTool = createMiddleware({
      name: "crash",
      async wrapToolCall(request, handler) {
        const result = await handler(request);
        if (crashes-- > 0) throw new Error("crash");
        return result;
      },
    });
    const options = { backend: deepAgentsBackend(box), checkpointer: new MemorySaver(), middleware: [crashAfterTool] };
    const thread = { configurable: { thread_id: "one" } };
    const agent = createDeepAgent({ ...options, model: scripted(box, steps) });
    await expect(agent.invoke(input, thread)).rejects.toThrow("crash");
    await agent.invoke(null, thread);
    expect(crashes).toBe(-1);
    expect(await box.files.readText("resumed")).toBe("x\n");

    await createDeepAgent({ ...options, model: scripted(box, steps) }).invoke(input, {
      configurable: { thread_id: "two" },
    });
    expect(await box.files.readText("resumed")).toBe("x\nx\n");
  });

  test("runs the same command again when the model asks again", async () => {
    const model = scripted(box, [{ run: "echo x >> twice" }, { run: "echo x >> twice" }]);
    await createDeepAgent({ model, backend: deepAgentsBackend(box) }).invoke(input);
    expect(await box.files.readText("twice")).toBe("x\nx\n");
  });

  test("ends the command when the run is aborted", async () => {
    const abort = new AbortController();
    const model = scripted(box, [{ run: "echo $$ > pid.new; mv pid.new pid; sleep 600" }]);
    const run = createDeepAgent({ model, backend: deepAgentsBackend(box) }).invoke(input, { signal: abort.signal });
    await vi.waitUntil(() => box.files.stat("pid"), { timeout: 60_000 });
    abort.abort();
    await expect(run).rejects.toThrow(/abort/i);
    await vi.waitUntil(async () => !(await box.run('kill -0 "$(cat pid)"')).ok, { timeout: 60_000 });
  });

  test("answers for each file of a transfer", async () => {
    const backend = deepAgentsBackend(box);
    const data = new Uint8Array([0, 255]);
    const uploads = await backend.uploadFiles([
      ["up/a.bin", data],
      ["up", data],
      ["up/a.bin/b", data],
    ]);
    expect(uploads.map(({ error }) => error)).toEqual([null, "is_directory", "invalid_path"]);
    const [found, missing] = await backend.downloadFiles(["up/a.bin", "missing"]);
    expect([...(found.content ?? [])]).toEqual([0, 255]);
    expect(missing).toEqual({ path: "missing", content: null, error: "file_not_found" });
  });

  test("gives its file tools whole listings, whatever the limit for commands", async () => {
    const backend = deepAgentsBackend(box, { maxOutputChars: 10 });
    const folder = `${box.workdir}/many`;
    await box.files.writeMany({ "many/a.txt": "needle\n", "many/b.txt": "hay\n" });
    expect((await backend.ls(folder)).files).toHaveLength(2);
    expect((await backend.grep("needle", folder)).matches).toEqual([
      { path: `${folder}/a.txt`, line: 1, text: "needle" },
    ]);
    expect((await backend.glob("b.*", folder)).files).toHaveLength(1);
    expect(await backend.edit(`${folder}/b.txt`, "hay", "straw")).toMatchObject({ occurrences: 1 });
    expect(await backend.delete(`${folder}/a.txt`)).not.toHaveProperty("error");
    expect((await box.run("cat many/*")).stdout).toBe("straw\n");
  });

  test.for(["execute", "ls", "write"])("is running until %s finds the sandbox gone", async (method) => {
    const short = await provider.create();
    const backend = deepAgentsBackend(short);
    await backend.downloadFiles(["missing"]);
    expect(backend.isRunning).toBe(true);
    await short.terminate();
    await backend[method]("/tmp/a", "");
    expect(backend.isRunning).toBe(false);
  });

  test("leaves the lifetime of the sandbox that it is given alone", async () => {
    const noting = notingExtensions(provider);
    const sandbox = await noting.provider.create({ ttlMs: 600_000 });
    await deepAgentsBackend(sandbox).execute("true");
    expect(noting.asked).toEqual([]);
  });

  test("is not running past the sandbox's lifetime", () => {
    expect(deepAgentsBackend(overriding(box, { expiresAt: new Date(0) })).isRunning).toBe(false);
  });

  test("does not pass a sandbox that is gone off as an empty folder or a missing file", async () => {
    const gone = await provider.create();
    await gone.terminate();
    const backend = deepAgentsBackend(gone);
    expect((await backend.ls("/")).error).toMatch(/gone|ended/);
    expect((await backend.read("/a.txt")).error).toMatch(/gone|ended/);
    await expect(backend.downloadFiles(["a"])).rejects.toMatchObject({ code: "SANDBOX_GONE" });
  });
});
