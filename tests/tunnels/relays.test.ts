// `fetch` and `forward` through each relay, in a sandbox whose PATH has only that one.
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { local } from "sandport/local";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { expectBytes, failure, until } from "../../conformance/src/suite/checks.ts";
import { exchange } from "../../conformance/src/suite/sockets.ts";
import { describeUnless, missingProgram } from "../support/requirements.ts";

const TOOLS = "sh cat dd head kill mkfifo mktemp pkill ps rm sed sleep wc ls".split(" ");
const MIB = 1024 * 1024;
const folder = mkdtempSync(join(tmpdir(), "sandport-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const systemPath = (name) => execFileSync("sh", ["-c", 'PATH=/usr/bin:/bin which "$0"', name]).toString().trim();
const sha = (bytes) => createHash("sha1").update(bytes).digest("hex");

async function sandboxWith(...programs) {
  const tools = mkdtempSync(join(folder, "tools-"));
  chmodSync(tools, 0o755);
  mkdirSync(join(tools, "bin"));
  for (const name of [...TOOLS, ...programs]) {
    symlinkSync(name === "node" ? "/node" : systemPath(name), join(tools, "bin", name));
  }
  const events = [];
  const box = await local({ runtime: "namespaces", home: join(folder, "home"), onEvent: (e) => events.push(e) }).create(
    {
      mounts: [
        { hostPath: tools, path: "/tools" },
        { hostPath: realpathSync(process.execPath), path: "/node" },
      ],
      env: { PATH: "/tools/bin" },
      files: { "server.cjs": readFileSync(new URL("server.cjs", import.meta.url)) },
      workload: { command: ["/node", "server.cjs"], waitFor: { port: 8000 } },
    },
  );
  onTestFinished(() => box.terminate());
  const json = async (path, init) => (await box.fetch(8000, path, init)).json();
  const relays = async () => (await box.jobs()).filter(({ id, end }) => id !== "workload" && !end);
  return { box, events, json, relays };
}

const missing = process.platform === "linux" ? missingProgram("/usr/bin/python3", "perl", "busybox", "pkill") : "Linux";

describeUnless(missing, "a tunnel", () => {
  const RELAYS = [["python3"], ["node"], ["perl"], ["busybox"]];

  test.each(RELAYS)("carries bytes, ends and many connections with %s", { timeout: 300_000 }, async (program) => {
    const { box, json, relays } = await sandboxWith(program);
    for (const port of [8001, 8002]) expect(await (await box.fetch(port, "/gzip")).text()).toBe("unpacked");
    await failure(box.fetch(8003, "/"), "GUEST_REFUSED", { effect: "none", retryable: true });

    const echo = await box.forward(7000);
    // The first is more than may be under way at once.
    const messages = [18 * MIB, ...Array.from({ length: 20 }, (_, size) => size * 999)].map((n) => randomBytes(n));
    const echoes = await Promise.all(messages.map((bytes) => exchange(echo, bytes)));
    for (const [index, bytes] of echoes.entries()) expectBytes(bytes, messages[index]);

    const events = (await box.fetch(8000, "/events")).body.pipeThrough(new TextDecoderStream()).getReader();
    expect((await events.read()).value).toBe("first");
    await box.fetch(8000, "/next-event");
    expect((await events.read()).value).toBe("second");
    await events.cancel();
    await until("the server has seen it hang up", async () => (await json("/counts")).hungUp === 1);

    if (program !== "busybox") {
      await failure(box.fetch(8000, "/reset"), "OUTCOME_UNKNOWN", { effect: "unknown", retryable: false });
      const { host, port } = await box.forward(7001);
      const socket = connect({ host, port, allowHalfOpen: true });
      await once(socket.resume(), "end");
      socket.end("still here");
      await until("the server has the rest", async () => (await json("/counts")).afterEnd === "still here");
    }

    await until("the relay has ended", async () => (await relays()).length === 0);
    expect((await box.run("ls -d /var/tmp/.sandport-relay.*; ps -eo args")).stdout).not.toMatch(
      /relay|nc 127|count=1 |^cat$/m,
    );
  });

  test.each(RELAYS)("lets no stalled connection hold others up with %s", { timeout: 300_000 }, async (program) => {
    const { box, json } = await sandboxWith(program);
    const flood = await box.fetch(8000, "/flood");
    const { host, port } = await box.forward(7002);
    const deaf = connect(port, host).on("error", () => {});
    let taken = 0;
    const pour = () => deaf.write(Buffer.alloc(MIB), (error) => error || (++taken < 200 && pour()));
    pour();
    let before = {};
    const stalled = await until("both have stalled", async () => {
      const [last, now] = [before, { taken, flooded: (await json("/counts")).flooded }];
      before = now;
      return now.flooded >= 8 && now.taken >= 8 && JSON.stringify(now) === JSON.stringify(last) && now;
    });
    expect(Math.max(stalled.taken, stalled.flooded)).toBeLessThan(100);
    let bytes = 0;
    for await (const chunk of flood.body) {
      bytes += chunk.length;
      if (bytes > (stalled.flooded + 1) * MIB) break;
    }
    expect((await json("/counts")).flooded).toBeGreaterThan(stalled.flooded);
  });

  test.each(["python3", "node"])("is out of the reach of pkill %s", { timeout: 300_000 }, async (program) => {
    const { box } = await sandboxWith(program);
    const { host, port } = await box.forward(7000);
    const socket = connect(port, host).on("error", () => {});
    await once(socket.setEncoding("utf8").end("a"), "data");
    const listed = await box.run(["ps", "-eo", "comm,args"]);
    expect(listed.stdout.split("\n").filter((line) => /python|node/.test(line))).toEqual([
      expect.stringContaining("server.cjs"),
    ]);
  });

  test.each(["python3", "node"])(
    "moves bulk to a stream, whose end cuts, with %s",
    { timeout: 300_000 },
    async (program) => {
      const { box, json, events } = await sandboxWith(program);
      const echo = await box.forward(7000);
      const bytes = randomBytes(3 * MIB);
      const polls = () => events.filter(({ operation }) => operation === "poll").length;
      await until("an echo takes no poll", async () => {
        const before = polls();
        expectBytes(await exchange(echo, bytes), bytes);
        return polls() === before;
      });

      const unsized = await box.fetch(8000, "/unsized");
      await box.run("pkill -x cat");
      await failure(unsized.text(), "OUTCOME_UNKNOWN");
      expect(await json("/count")).toBe(1);
      expect((await box.run("ls -d /var/tmp/.sandport-relay.*; ps -eo args")).stdout).not.toMatch(/relay|^cat$/m);
    },
  );

  test("works with bash alone, but for half-close", { timeout: 300_000 }, async () => {
    const { box, json } = await sandboxWith();
    expect(await json("/describe", { method: "PUT", body: "x" })).toMatchObject({ sha: sha("x") });
    await expect(exchange(await box.forward(7000), "a")).rejects.toMatchObject({ code: "ECONNRESET" });
  });

  test("cuts its connections when its job is killed, and comes back for new ones", { timeout: 300_000 }, async () => {
    const { box, json, relays } = await sandboxWith("python3");
    const kill = async () => {
      for (const { id } of await relays()) await box.job(id).cancel();
    };
    const unsized = await box.fetch(8000, "/unsized");
    await kill();
    await failure(unsized.text(), "OUTCOME_UNKNOWN");
    expect(await json("/count")).toBe(1);
    await kill();
    expect(await json("/count")).toBe(2);
  });

  test("fetches as the global fetch does, but follows no redirect", { timeout: 300_000 }, async () => {
    const { box, json } = await sandboxWith("python3");
    const body = randomBytes(5 * MIB);
    expect(await json("/describe?q=a b", { method: "POST", body, headers: { "X-Name": "é" } })).toMatchObject({
      method: "POST",
      url: "/describe?q=a%20b",
      headers: { host: "localhost:8000", "x-name": "é", "content-length": `${body.length}` },
      sha: sha(body),
    });
    expect(await json("/describe", { method: "DELETE", body: new Blob([body]).stream() })).toMatchObject({
      headers: { "transfer-encoding": "chunked" },
      sha: sha(body),
    });
    const { status, headers, url } = await box.fetch(8000, "/redirect");
    expect([status, headers.getSetCookie(), url]).toEqual([302, ["a=1", "b=2"], "http://localhost:8000/redirect"]);
    expect((await box.fetch(8000, "/empty")).body).toBeNull();
    expect((await box.fetch(8000, "/counts", { method: "HEAD" })).body).toBeNull();
    await failure((await box.fetch(8000, "/short")).text(), "OUTCOME_UNKNOWN");
    expect((await failure(box.fetch(8000, "/upgrade"), "OUTCOME_UNKNOWN")).message).toContain("forward()");
    await failure(box.fetch(7001, "/"), "OUTCOME_UNKNOWN");

    const abort = new AbortController();
    const reading = text((await box.fetch(8000, "/unsized", { signal: abort.signal })).body);
    abort.abort();
    await failure(reading, "ABORTED", { effect: "applied" });
    expect((await json("/counts")).requests).toBe(0);
  });

  test("sends a hundred requests in a few calls, and none once terminated", { timeout: 300_000 }, async () => {
    const { box, json, events } = await sandboxWith("python3");
    const calls = () => events.filter(({ message }) => message.startsWith("Guest call")).length;
    const forward = await box.forward(8000);
    await failure(box.forward(8000, { hostPort: forward.port }), "CONFLICT", { effect: "none" });
    const before = calls();
    const counts = await Promise.all(Array.from({ length: 100 }, () => json("/count")));
    expect(counts.sort((a, b) => a - b)).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
    expect(calls() - before).toBeLessThan(100);

    await box.terminate();
    const last = calls();
    await expect(exchange(forward, "")).rejects.toMatchObject({ code: "ECONNREFUSED" });
    await failure(box.fetch(8000, "/count"), "SANDBOX_GONE", { effect: "none" });
    expect(calls()).toBe(last);
  });
});
