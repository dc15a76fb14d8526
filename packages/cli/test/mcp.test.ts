import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { startGcpEmulator } from "@sandport/emulators";
import { gcpEmulatorEnv } from "@sandport/emulators/internal";
import { local } from "@sandport/provider-local";
import { describe, expect, test, vi } from "vitest";
import { SERVER } from "../../adapters/test/server.ts";
import { succeeded, type User, useUsers } from "./users.ts";

const newUser = useUsers();
const PATIENTLY = { timeout: 60_000, interval: 250 };

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const IMAGE = { type: "image", mimeType: "image/png", data: PNG };
const refusal = (words: string) => ({ text: expect.stringContaining(words), isError: true });

async function connect({ env, folder }: User, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "sandport", args: ["mcp", ...flags], env, cwd: folder }));
  return {
    client,
    async call(name: string, args: Record<string, unknown> = {}, signal?: AbortSignal) {
      const { content, isError } = await client.callTool({ name, arguments: args }, { signal });
      const [{ text }, ...images] = content;
      return { text, isError, ...(images.length > 0 && { images }) };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}

describe.concurrent("sandport mcp", () => {
  test("makes one sandbox at the first call, and ends it when the client leaves", async () => {
    const user = await newUser();
    await using mcp = await connect(user);
    const { tools } = await mcp.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual([
      "run",
      "start",
      "poll",
      "send_input",
      "cancel",
      "read_file",
      "write_file",
      "list_files",
      "edit_file",
      "run_code",
      "port_url",
    ]);
    expect(tools[0].inputSchema).toMatchObject({
      required: ["command"],
      properties: { command: { description: "A shell script." } },
    });
    expect(await user.sandboxes()).toEqual([]);
    await Promise.all([mcp.call("run", { command: "true" }), mcp.call("list_files")]);
    expect(await user.sandboxes()).toHaveLength(1);
    await mcp.client.close();
    await vi.waitFor(async () => expect(await user.sandboxes()).toEqual([]), PATIENTLY);
  });

  test("writes a file, runs it, reads the result, and meets a failure and a timeout", async () => {
    await using mcp = await connect(await newUser());
    const { call } = mcp;
    await call("write_file", { path: "src/sum.sh", content: "echo $((40 + 2)) > result.txt" });
    expect(await call("run", { command: "sh src/sum.sh" })).toEqual({ text: "[Exit code 0]", isError: false });
    expect((await call("read_file", { path: "result.txt" })).text).toBe("42\n");
    expect((await call("list_files")).text).toBe("result.txt (3 bytes)\nsrc/");
    expect(await call("run", { command: "cat >&2; exit 3", stdin: "no" })).toEqual({
      text: "no\n[Exit code 3]",
      isError: true,
    });
    expect((await call("run", { command: "sleep 600", timeout_seconds: 0.3 })).text).toContain("timed out after 0.3 s");
    expect(await call("read_file", { path: "missing" })).toEqual({
      text: expect.stringContaining("missing"),
      isError: true,
    });
    expect(await call("run", { command: "true", timeout: 5 })).toEqual({
      text: expect.stringContaining('"timeout"'),
      isError: true,
    });
  });

  test("starts, polls and cancels a job, and ends a run that the client gives up on", async () => {
    await using mcp = await connect(await newUser());
    const { call } = mcp;
    const job_id = (await call("start", { command: "echo ready; sleep 600" })).text.split(" ").at(-1);
    expect((await call("poll", { job_id, wait_seconds: 50 })).text).toBe("ready\n[Still running.]");
    expect((await call("poll", { job_id, wait_seconds: 0 })).text).toBe("[Still running.]");
    expect((await call("cancel", { job_id })).text).toBe("Cancelled.");
    expect((await call("poll", { job_id })).text).toContain("cancelled");

    const abort = new AbortController();
    const abandoned = call("run", { command: "echo $$ > pid; exec sleep 600", timeout_seconds: 600 }, abort.signal);
    const isAlive = async () => !(await call("run", { command: 'kill -0 "$(cat pid)"' })).isError;
    await vi.waitUntil(isAlive, PATIENTLY);
    abort.abort();
    await expect(abandoned).rejects.toThrow();
    await vi.waitUntil(async () => !(await isAlive()), PATIENTLY);
  });

  test("runs a command once on a cloud that drops its reply, and ends the sandbox there", async () => {
    await using backing = local({ runtime: "namespaces", home: (await newUser()).env.SANDPORT_HOME });
    await using cloud = await startGcpEmulator({ backing });
    await using mcp = await connect(await newUser(await gcpEmulatorEnv(cloud)));
    await mcp.call("write_file", { path: "count", content: "" });
    cloud.inject("drop-reply", { operation: "execute" });
    expect((await mcp.call("run", { command: "echo once >> count; echo done" })).text).toBe("done\n[Exit code 0]");
    expect((await mcp.call("read_file", { path: "count" })).text).toBe("once\n");
    await mcp.client.close();
    await vi.waitFor(() => expect(cloud.sandboxIds()).toEqual([]), PATIENTLY);
  });

  test("answers a prompt on a terminal, interrupts a job, and feeds a pipe", async () => {
    await using mcp = await connect(await newUser());
    const start = async (input) => (await mcp.call("start", input)).text.split(" ").at(-1);
    const send = (job_id, input) => mcp.call("send_input", { job_id, wait_seconds: 50, ...input });

    const command = String.raw`read -rsp 'Password: ' word; printf '\n\e]0;a title\a\e[1m%s letters\e[0m\n' $(expr length $word)`;
    const prompt = await start({ command, terminal: true });
    expect((await mcp.call("poll", { job_id: prompt, wait_seconds: 50 })).text).toBe("Password: \n[Still running.]");
    expect((await send(prompt, { text: "hunter2\n" })).text).toBe("\n7 letters\n[Exit code 0]");
    expect(await send(prompt, { text: "late\n" })).toEqual(refusal("Nothing was sent"));

    const sleeper = await start({ command: "echo ready; exec sleep 600", terminal: true });
    await mcp.call("poll", { job_id: sleeper, wait_seconds: 50 });
    expect((await send(sleeper, { text: "\x03" })).text).toBe("^C\n[Exit code 130]");

    const sort = await start({ command: "sort", stdin: "c\n", open_stdin: true });
    expect((await send(sort, { text: "b\n", wait_seconds: 0 })).text).toBe("[Still running.]");
    expect((await send(sort, { text: "a\n", close_stdin: true })).text).toBe("a\nb\nc\n[Exit code 0]");
  });

  test("edits only what matches, loses no edit that comes beside another, and refuses an unclear one", async () => {
    await using mcp = await connect(await newUser());
    const run = async (command) => (await mcp.call("run", { command })).text.replace("[Exit code 0]", "");
    const edit = (old_text, new_text, more = {}) =>
      mcp.call("edit_file", { path: "link", old_text, new_text, ...more });
    await run(String.raw`printf '\377 one é aaa x x\r\n' > file; chmod 751 file; ln -s file link; truncate -s 17M big`);

    expect(await edit("x", "y")).toEqual(refusal("more than once"));
    expect(await edit("aa", "b")).toEqual(refusal("more than once"));
    expect(await edit("two", "2")).toEqual(refusal("is not in link"));
    expect(await edit("x\n", "y\n")).toEqual(refusal("Its lines end in"));
    expect(await edit("", "y")).toEqual(refusal("old_text"));
    expect(await edit("x", "y", { path: "big" })).toEqual(refusal("over 16 MiB"));
    const replies = await Promise.all([edit("one", "$&"), edit("é", "ü"), edit("x", "y", { replace_all: true })]);
    expect(replies.map(({ text }) => text)).toEqual(
      ["1 match", "1 match", "2 matches"].map((count) => `Replaced ${count} in link`),
    );
    expect(await run(String.raw`printf '\377 $& ü aaa y y\r\n' | cmp - file; stat -c %a file`)).toBe("751\n");
  });

  test("shows an image by its content, whatever the limit on text, unless it is too large", async () => {
    await using mcp = await connect(await newUser(), "--max-output", "5");
    await mcp.call("run", { command: `echo ${PNG} | base64 -d | tee dot > big; truncate -s 4M big; echo no > a.png` });
    expect((await mcp.call("read_file", { path: "dot" })).images).toEqual([IMAGE]);
    expect(await mcp.call("read_file", { path: "big" })).toEqual(refusal("over 3 MiB"));
    expect(await mcp.call("read_file", { path: "a.png" })).toEqual({ text: "no\n", isError: false });
  });

  test.for(["python", "javascript"])(
    "runs %s that keeps its variables until it crashes",
    async (language, { skip }) => {
      await using mcp = await connect(await newUser());
      const cell = (code, more = {}) => mcp.call("run_code", { code, language, ...more });
      const first = await cell("x = 20");
      if (first.text.includes("on the sandbox's PATH") && !process.env.CI) skip(first.text);
      expect(await cell("x + 22")).toEqual({ text: "42", isError: false });
      expect(await cell("missing")).toEqual(refusal("is not defined"));
      const [spin, exit] =
        language === "python"
          ? ["while True: pass", "import os; os._exit(1)"]
          : ["for (;;);", "process.kill(process.pid, 9)"];
      expect(await cell(spin, { timeout_seconds: 0.5 })).toEqual(refusal("reached its timeout"));
      expect(await cell(exit)).toEqual(refusal("starts with no variables"));
      expect(await cell("x")).toEqual(refusal("is not defined"));
      if (language !== "python") return;
      const dot = `import base64\nclass Dot:\n  def _repr_png_(self): return base64.b64decode("${PNG}")\nprint("drawn")\nDot()`;
      expect(await cell(dot)).toEqual({ text: "drawn\n[Images shown: 1.]", images: [IMAGE], isError: false });
    },
  );

  test("gives a URL for a server in a cloud, until the client leaves", async () => {
    await using backing = local({ runtime: "namespaces", home: (await newUser()).env.SANDPORT_HOME });
    await using cloud = await startGcpEmulator({ backing });
    await using mcp = await connect(await newUser(await gcpEmulatorEnv(cloud)));
    const job_id = (await mcp.call("start", { command: SERVER })).text.split(" ").at(-1);
    await mcp.call("poll", { job_id, wait_seconds: 50 });
    const { text: url } = await mcp.call("port_url", { port: 8123 });
    expect(await (await fetch(url)).text()).toBe("from inside");
    expect((await mcp.call("port_url", { port: 8123 })).text).toBe(url);
    expect(await mcp.call("port_url", { port: 0 })).toEqual(refusal("port"));
    await mcp.client.close();
    await expect(fetch(url)).rejects.toThrow();
  });

  test("holds a sandbox to its --ttl, unless told to keep it alive", async () => {
    const outlive = async (...flags) => {
      await using mcp = await connect(await newUser(), "--ttl", "15s", ...flags);
      return await mcp.call("run", { command: "sleep 20; echo alive" });
    };
    const [extended, fixed] = await Promise.all([outlive("--keep-alive", "15s"), outlive()]);
    expect(extended.text).toBe("alive\n[Exit code 0]");
    expect(fixed.isError).toBe(true);
  });

  test("bounds every reply, and says what was cut", async () => {
    await using mcp = await connect(await newUser(), "--max-output", "10");
    const { call } = mcp;
    expect((await call("run", { command: "seq 1000; touch a-long-name" })).text).toMatch(
      /^\[3883 earlier.*\n\n999\n1000\n\[Exit code 0\]$/,
    );
    await call("write_file", { path: "text", content: "123456789é!" });
    expect((await call("read_file", { path: "text" })).text).toBe(
      "123456789\n[The file goes on. Read the rest with offset 9.]",
    );
    expect((await call("read_file", { path: "text", offset: 9 })).text).toBe("é!");
    expect((await call("list_files")).text).toContain("2 more entries were cut");
  });

  test("says that the sandbox has expired, and then starts a new one", async () => {
    const user = await newUser();
    succeeded(await user.sh("echo uploaded > note"));
    await using mcp = await connect(user, "--ttl", "15s", "--upload", "note");
    expect((await mcp.call("run", { command: "mv note moved" })).isError).toBe(false);
    await vi.waitFor(async () => expect(await user.sandboxes()).toEqual([]), { ...PATIENTLY, interval: 2000 });
    expect(await mcp.call("list_files")).toEqual({ text: expect.stringContaining("has expired"), isError: true });
    expect((await mcp.call("list_files")).text).toBe("note (9 bytes)");
  });
});
