import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { startGcpEmulator } from "@sandport/emulators";
import { gcpEmulatorEnv } from "@sandport/emulators/internal";
import { local } from "@sandport/provider-local";
import { describe, expect, test, vi } from "vitest";
import { succeeded, type User, useUsers } from "./users.ts";

const newUser = useUsers();
const PATIENTLY = { timeout: 60_000, interval: 250 };

async function connect({ env, folder }: User, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "sandport", args: ["mcp", ...flags], env, cwd: folder }));
  return {
    client,
    async call(name: string, args: Record<string, unknown> = {}, signal?: AbortSignal) {
      const { content, isError } = await client.callTool({ name, arguments: args }, { signal });
      return { text: (content[0] as { text: string }).text, isError };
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
      "cancel",
      "read_file",
      "write_file",
      "list_files",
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
