import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentDockerfile, agentEntrypoint, agentFileName, agentProgram } from "./index.ts";

const folder = mkdtempSync(join(tmpdir(), "agent-test-"));
const program = join(folder, agentFileName);
writeFileSync(program, agentProgram);
const stops: (() => unknown)[] = [];
afterAll(() => {
  for (const stop of stops) stop();
  rmSync(folder, { recursive: true, force: true });
});

async function startAgent(argv = [process.execPath, program], variables = {}) {
  const root = mkdtempSync(join(folder, "root-"));
  const settings = { SANDPORT_AGENT_PORT: "0", SANDPORT_AGENT_HOST: "127.0.0.1", SANDPORT_AGENT_ROOT: root };
  const env = { PATH: process.env.PATH, FROM_IMAGE: "yes", ...settings, ...variables };
  const child = spawn(argv[0], argv.slice(1), { env });
  stops.push(() => child.kill("SIGKILL"));
  const [line] = await once(child.stdout, "data");
  const url = `http://127.0.0.1:${/\d+/.exec(String(line))[0]}`;
  const post = (body, path = "/") =>
    fetch(url + path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify({ v: 1, ...body }) });
  const call = async (body, path?) => (await post(body, path)).json();
  const refusal = async (body) => post(body).then(async (reply) => `${reply.status} ${await reply.text()}`);
  const exec = async (script, fields = {}) => {
    const reply = await post({ op: "exec", command: ["sh", "-c", script], timeoutMs: 60_000, ...fields });
    const lines = (await reply.text()).trimEnd().split("\n");
    const frames = lines.map((frame) => JSON.parse(frame));
    return { lines, stdout: textOf(frames, "stdout"), stderr: textOf(frames, "stderr"), last: frames.at(-1) };
  };
  const ping = async () => (await fetch(`${url}/ping`)).json();
  return { child, root, post, call, refusal, exec, ping };
}

const textOf = (frames, stream) =>
  frames.map((frame) => (frame.t === stream ? Buffer.from(frame.data, "base64").toString("latin1") : "")).join("");
const isAlive = (pid) => /^State:\s+[^Z]/m.test(spawnSync("cat", [`/proc/${Number(pid)}/status`]).stdout.toString());
const eventually = (check) => expect.poll(check, { timeout: 30_000 });

let agent: Awaited<ReturnType<typeof startAgent>>;
beforeAll(async () => {
  agent = await startAgent();
});

describe("exec", () => {
  test("keeps bytes and streams apart, through /dev/stderr too, and ends with the exit code", async () => {
    expect(await agent.exec("printf 'a\\0\\377'; echo 1 >/dev/stderr; echo 2 >/dev/stderr; exit 3")).toMatchObject({
      stdout: "a\0\xff",
      stderr: "1\n2\n",
      last: { t: "exit", code: 3, truncated: false },
    });
  });

  test("gives only PATH and its env, unless asked for the image's", async () => {
    const script = 'echo "$FROM_IMAGE/$A/$SANDPORT_AGENT_PORT"';
    expect((await agent.exec(script, { env: { A: "1" } })).stdout).toBe("/1/\n");
    expect((await agent.exec(script, { inheritEnv: true })).stdout).toBe("yes//\n");
  });

  test("passes standard input", async () => {
    expect((await agent.exec("wc -c", { stdinBase64: Buffer.alloc(3e6).toString("base64") })).stdout).toBe("3000000\n");
  });

  test("a timeout ends the process group and keeps the output so far", async () => {
    const { stdout, last } = await agent.exec("sleep 60 & echo $!; wait", { timeoutMs: 1500 });
    expect(last).toMatchObject({ t: "error", code: "timeoutExceeded" });
    expect(stdout).toMatch(/^\d+\n$/);
    await eventually(() => isAlive(stdout)).toBe(false);
  });

  test("a background child neither delays the reply nor dies with it", async () => {
    await agent.exec("(until [ -e go ]; do sleep 0.05; done; echo late; touch survived) &");
    await agent.exec("touch go");
    await eventually(() => existsSync(join(agent.root, "survived"))).toBe(true);
  });

  test("keeps the newest 4 MiB, or what fits the reply's budget, in lines of at most 64 KiB", async () => {
    const flood = "head -c 20000000 /dev/zero; echo end";
    const { stdout, last, lines } = await agent.exec(flood);
    expect([stdout.endsWith("end\n"), last.truncated, Math.round(stdout.length / 2 ** 20)]).toEqual([true, true, 4]);
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(65_536);
    expect((await agent.exec(flood, { replyBudget: 200_000 })).lines.join("\n").length).toBeLessThan(200_100);
    expect((await agent.exec("head -c 4194304 /dev/zero")).last.truncated).toBe(false);
  });

  test("reports a program that cannot start, and death by signal", async () => {
    expect((await agent.exec("", { command: ["no-such-program"] })).last).toMatchObject({ code: "spawnFailed" });
    expect((await agent.exec(`: ${"x".repeat(200_000)}`)).last.message).toContain("E2BIG");
    expect((await agent.exec("kill -9 $$")).last).toMatchObject({ t: "exit", code: -1 });
  });
});

describe("jobs", () => {
  const start = async (on, script) =>
    (await on.call({ op: "jobStart", command: ["sh", "-c", script], timeoutMs: 60_000 })).jobId;

  test("pages to the end, and is running until the last page", async () => {
    const jobId = await start(agent, "head -c 300000 /dev/zero; exit 2");
    await eventually(() => agent.call({ op: "jobPoll", jobId, replyBudget: 1 })).toMatchObject({ finished: true });
    const frames = [];
    let page = { running: true, frames: [] };
    while (page.running) {
      page = await agent.call({ op: "jobPoll", jobId, sinceSeq: frames.at(-1)?.seq, replyBudget: 70_000 });
      frames.push(...page.frames);
    }
    expect(page).toMatchObject({ exitCode: 2, truncated: false });
    expect(frames.map((frame) => frame.seq)).toEqual([...frames.keys()]);
    expect(textOf(frames, "stdout")).toHaveLength(300_000);
  });

  test("the seventeenth waits for an ending to be read or a job to be cancelled", async () => {
    const own = await startAgent();
    const ids = await Promise.all(Array.from({ length: 16 }, () => start(own, "exec sleep 60")));
    expect(await own.refusal({ op: "jobStart", command: ["true"], timeoutMs: 1 })).toMatch(/^429 JOB_LIMIT_REACHED/);
    await own.call({ op: "jobCancel", jobId: ids[0] });
    expect(await own.call({ op: "jobPoll", jobId: ids[0] })).toMatchObject({ error: { code: "cancelled" } });
    expect(await start(own, "true")).toBeTypeOf("string");
    expect(await own.refusal({ op: "jobPoll", jobId: ids[0] })).toMatch(/^404 JOB_NOT_FOUND/);
    own.child.kill("SIGTERM");
    expect(await once(own.child, "exit")).toEqual([0, null]);
  });
});

describe("files", () => {
  test("a write makes parents under the root and keeps a mode; a read pages", async () => {
    const write = (text) => agent.post({ op: "writeFile", path: "/a/b.txt", contentsBase64: btoa(text) });
    expect((await write("first")).status).toBe(204);
    const first = await agent.call({ op: "readFile", path: "a/b.txt", offset: 1, length: 3 });
    expect(first).toMatchObject({ contentsBase64: btoa("irs"), totalBytes: 5 });
    await agent.exec("chmod 751 b.txt", { cwd: "a" });
    await write("other");
    expect(statSync(join(agent.root, "a/b.txt")).mode & 0o777).toBe(0o751);
    expect((await agent.call({ op: "readFile", path: "a/b.txt" })).version).not.toBe(first.version);
  });

  test("refuses what is missing, outside the root or no file", async () => {
    symlinkSync(join(folder, "outside"), join(agent.root, "dangling"));
    await agent.exec("mkfifo fifo");
    expect(await agent.refusal({ op: "readFile", path: "nope" })).toBe(
      "404 PATH_NOT_FOUND: No such file in the sandbox: nope",
    );
    for (const path of ["../x", "dangling", "dangling/x", "."]) {
      expect(await agent.refusal({ op: "writeFile", path, contentsBase64: "" })).toMatch(/^400 PATH_REFUSED/);
    }
    expect(await agent.refusal({ op: "readFile", path: "fifo" })).toMatch(/^400 PATH_REFUSED/);
    expect(existsSync(join(folder, "outside"))).toBe(false);
  });
});

test.for([
  ["{", /^400 REQUEST_INVALID/],
  [{ v: 2, op: "health" }, /^400 PROTOCOL_VERSION_MISMATCH/],
  [{ op: "dance" }, /^400 REQUEST_INVALID: "op"/],
  [{ op: "exec", command: [], timeoutMs: 1 }, /^400 REQUEST_INVALID: "command"/],
  [{ op: "exec", command: ["true"], timeoutMs: 0 }, /^400 REQUEST_INVALID: "timeoutMs"/],
  [{ op: "writeFile", path: "x", contentsBase64: "!!!!" }, /^400 REQUEST_INVALID: "contentsBase64"/],
])("refuses %j", async ([body, expected]) => {
  expect(await agent.refusal(body)).toMatch(expected);
});

test("refuses a request past its limit, and goes on serving", async () => {
  expect(await agent.refusal(" ".repeat(45 * 2 ** 20))).toMatch(/at most 44 MiB/);
  expect(await agent.call({ op: "health" })).toMatchObject({ protocolVersion: 1, root: agent.root });
});

test("is busy for its first lifetime, then ends detached processes and refuses calls inside a 200", async () => {
  const own = await startAgent();
  expect(await own.ping()).toMatchObject({ status: "Healthy" });
  const { stdout: pid } = await own.exec("setsid sleep 60 >/dev/null 2>&1 & echo $!", { lifetimeMs: 4000 });
  await own.exec("true", { lifetimeMs: 600_000 });
  expect([await own.ping(), isAlive(pid)]).toMatchObject([{ status: "HealthyBusy" }, true]);
  await eventually(own.ping).toMatchObject({ status: "Healthy" });
  await eventually(() => isAlive(pid)).toBe(false);
  expect(await own.call({ op: "health" }, "/invocations")).toMatchObject({ t: "refusal", code: "SANDBOX_EXPIRED" });
});

test("a ping's time is in Unix seconds, and changes only with its status", async () => {
  const own = await startAgent();
  const seconds = () => Math.floor(Date.now() / 1000);
  const before = seconds();
  const idle = await own.ping();
  expect(idle.time_of_last_update).toSatisfy((time) => Number.isInteger(time) && time >= before && time <= seconds());
  await eventually(seconds).toBeGreaterThan(idle.time_of_last_update);
  expect(await own.ping()).toEqual(idle);
  await own.exec("true", { lifetimeMs: 600_000 });
  expect((await own.ping()).time_of_last_update).toBeGreaterThan(idle.time_of_last_update);
});

test("still gives commands real pipes once its temporary folder is gone", async () => {
  const own = await startAgent(undefined, { TMPDIR: join(folder, "removed") });
  expect(await own.exec("echo hi >/dev/stderr")).toMatchObject({ stderr: "hi\n", last: { code: 0 } });
});

test("the Dockerfile runs nothing, so that any host can build it for any processor", () => {
  expect(agentDockerfile()).not.toMatch(/^RUN/m);
});

const container = ["--dev-bind", "/", "/", "--tmpfs", "/dev/shm", "--unshare-pid", "--as-pid-1", "--proc", "/proc"];
const asInit = ["bwrap", ...container, "--die-with-parent"];
const lacksBubblewrap = spawnSync(asInit[0], [...asInit.slice(1), "true"]).status !== 0 && !process.env.CI;

describe.skipIf(lacksBubblewrap)("as PID 1 (needs bubblewrap)", () => {
  const { argv, env } = agentEntrypoint(program);
  const startImage = async () =>
    startAgent([...asInit, ...argv], { ...env, SANDPORT_AGENT_PORT: String(await freePort()) });

  test("the entrypoint reaps orphans", async () => {
    const own = await startImage();
    const { stdout: orphan } = await own.exec("sleep 0.2 >/dev/null 2>&1 & echo $!");
    await eventually(async () => (await own.exec(`test -e /proc/${Number(orphan)}`)).last.code).toBe(1);
  });

  test("neither the entrypoint nor the agent goes by the name of Node or of a shell", async () => {
    const { stdout } = await (await startImage()).exec(
      "cat /proc/1/comm /proc/$PPID/comm /proc/1/cmdline /proc/$PPID/cmdline",
    );
    expect(stdout).toMatch(/^sandport-init\nsandport-agent\n/);
    expect(stdout).not.toContain("node");
  });

  test.for(["TERM", "HUP", "KILL"])(
    "after %s to every process the agent comes back, with its lifetime",
    async (signal) => {
      const own = await startImage();
      const { bootId } = await own.call({ op: "health" });
      await own.exec("true", { lifetimeMs: 600_000 });
      await own.exec(`kill -${signal} 1 -1`).catch(() => {});
      await eventually(async () => (await own.call({ op: "health" })).bootId === bootId).toBe(false);
      expect(await own.ping()).toMatchObject({ status: "HealthyBusy" });
    },
  );

  test("the entrypoint ends with an agent that cannot start", () => {
    const variables = { ...env, PATH: process.env.PATH, SANDPORT_AGENT_PORT: "no" };
    const { status, stderr } = spawnSync(asInit[0], [...asInit.slice(1), ...argv], { env: variables, timeout: 60_000 });
    expect([status, String(stderr)]).toEqual([1, expect.stringMatching(/^sandport agent: SANDPORT_AGENT_PORT.*\n$/)]);
  });

  test.for([
    ["the entrypoint", /^STOPSIGNAL (.*)/m.exec(agentDockerfile())[1], startImage],
    ["the bare agent", "SIGTERM", () => startAgent([...asInit, process.execPath, program])],
  ])("%s ends on %s", async ([, signal, start]) => {
    const { child } = await start();
    process.kill(Number.parseInt(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"), 10), signal);
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});

/** An agent that comes back has to find the same port again. */
async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
