import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex } from "node:stream";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { describeUnless, missingProgram } from "../../../../../tests/support/requirements.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import { gatedCall, plainCall } from "./framing.ts";
import { Reply } from "./reply.ts";
import { type ShellChannelOptions, shellChannel } from "./shell-channel.ts";

const never = () => new AbortController().signal;
const living = (children) => children.filter((child) => child.exitCode === null);

for (const [program, ...args] of [["dash"], ["bash", "--posix"], ["busybox", "sh"]]) {
  describeUnless(missingProgram(program), `on ${program}`, () => casesOn(program, args));
}

function casesOn(program, args) {
  /** With `hidesEnd`, a stream tells of its shell's end only when it is next written to, as some relays do. */
  function setUp(options?: ShellChannelOptions, hidesEnd = false) {
    const cwd = mkdtempSync(join(tmpdir(), "shells-"));
    const children: ChildProcess[] = [];
    const start = () => spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"] });
    const channel = shellChannel(async () => {
      const child = start();
      children.push(child);
      if (!hidesEnd) return Duplex.from({ readable: child.stdout, writable: child.stdin });
      const stream = new Duplex({
        read() {},
        write: (chunk, _, done) => void child.stdin.write(chunk, done),
        destroy(error, done) {
          child.stdin.end();
          done(error);
        },
      });
      child.stdin.on("error", () => {});
      child.stdout.on("data", (chunk) => stream.push(chunk));
      return stream;
    }, options);
    onTestFinished(async () => {
      await channel.close?.();
      rmSync(cwd, { recursive: true, force: true });
    });
    const bytes = async (script: string, input?: Uint8Array, signal = never()) =>
      Buffer.from(await channel.run({ operation: "test", script, input, timeoutMs: 60_000 }, signal));
    const text = async (...call: Parameters<typeof bytes>) => String(await bytes(...call));
    return { cwd, children, start, bytes, text, channel };
  }

  it("keeps functions between calls, with no input and no stderr", async () => {
    const { text, children } = setUp();
    expect(await text("sp_f() { printf 'a\\0b'; }; cat; echo noise >&2 # comment")).toBe("");
    expect(await text("sp_f")).toBe("a\0b");
    expect(children).toHaveLength(1);
  });

  it("carries binary input and output of the largest size", async () => {
    const input = randomBytes(8 * 1024 * 1024);
    expect((await setUp().bytes("cat", input)).equals(input)).toBe(true);
  });

  it("keeps a shell whose script took all its direct input, and runs nothing that one left", async () => {
    const { channel, text, cwd, children } = setUp();
    const input = Buffer.from("echo >ran\n".repeat(50_000));
    const direct = async (script, inputTaken) =>
      String(await channel.run({ operation: "test", script, input, inputTaken, timeoutMs: 60_000 }, never()));
    expect(await direct(`head -c ${input.length} | wc -l; kept=yes`, "true")).toBe("50000\n");
    expect(await text("echo $kept")).toBe("yes\n");
    expect(await direct("read -r _; echo no room", "false")).toBe("no room\n");
    await vi.waitUntil(() => living(children).length === 0, { timeout: 60_000 });
    expect([await text("echo $kept"), existsSync(join(cwd, "ran"))]).toEqual(["\n", false]);
  });

  it("gives a held script its stream, and its place to another shell", async () => {
    expect(setUp().channel.hold).toBeUndefined();
    const { channel, text, cwd } = setUp({ lastingStreams: true, concurrentCalls: 1 });
    const [chunks, onEnd] = [[] as Buffer[], vi.fn()];
    const script = 'read -r line; echo "$line"';
    const held = await channel.hold?.({ script, onOutput: (chunk) => chunks.push(chunk), onEnd }, never());
    expect(await text("echo beside")).toBe("beside\n");
    held?.write([Buffer.from("one"), Buffer.from("\necho >ran\n")]);
    await vi.waitUntil(() => onEnd.mock.calls.length === 1, { timeout: 60_000 });
    expect([String(Buffer.concat(chunks)), existsSync(join(cwd, "ran"))]).toEqual(["one\n", false]);
  });

  it("never runs input that the script left unread", async () => {
    const { text, cwd } = setUp();
    const input = Buffer.from("echo >ran\n".repeat(50_000));
    expect(await text("echo done", input)).toBe("done\n");
    await text("head() { return 1; }");
    await expect(text("cat", input)).rejects.toMatchObject({ code: "SANDBOX_UNREACHABLE", effect: "unknown" });
    expect(await text("echo next")).toBe("next\n");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  it("does not wait for what a script with input leaves in the background", async () => {
    const pid = await setUp().text("mkfifo idle; (exec >/dev/null; read -r _ <idle) & echo $!", Buffer.from("x"));
    expect(process.kill(Number(pid), 0)).toBe(true);
    process.kill(Number(pid));
  });

  it("runs nothing of a request that was cut short", async () => {
    const { start, cwd } = setUp();
    for (const request of [plainCall("echo >ran\necho", "end"), gatedCall("echo >ran\necho", 1, "go", "end")]) {
      for (const cut of [request.indexOf("ran") + 4, request.length - 2]) {
        const child = start();
        child.stdin.end(request.slice(0, cut));
        await once(child, "exit");
      }
    }
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });

  it("opens no more shells than its limit, and closes the idle ones", async () => {
    const { text, children } = setUp({ concurrentCalls: 4, idleMs: 50 });
    const numbers = Array.from({ length: 30 }, (_, index) => `${index}\n`);
    expect(await Promise.all(numbers.map((number) => text(`echo ${number}`)))).toEqual(numbers);
    expect(children).toHaveLength(4);
    await vi.waitFor(() => expect(living(children)).toHaveLength(0), 30_000);
    expect(await text("echo again")).toBe("again\n");
  });

  it("leaves idle shells to only the last few channels to one sandbox", async () => {
    const other = setUp({ sandboxId: "other" });
    await other.text(":");
    const channels = Array.from({ length: 12 }, () => setUp({ sandboxId: "same" }));
    for (const { text } of channels) await text(":");
    await vi.waitFor(() => expect(living(channels.flatMap(({ children }) => children))).toHaveLength(4), 30_000);
    expect(living(other.children)).toHaveLength(1);
    expect(await channels[0].text("echo again")).toBe("again\n");
  });

  it("fails no later call when all its shells were killed unnoticed", async () => {
    const { text, children } = setUp({ gated: true, concurrentCalls: 4 }, true);
    await Promise.all(Array.from({ length: 30 }, () => text(":")));
    await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    expect(await text("echo >>ran; wc -l <ran")).toMatch(/^\s*1\n$/);
  });

  it("needs no folder and no room on the disk", async () => {
    const { text, cwd } = setUp();
    await text("ulimit -f 0; TMPDIR=$PWD");
    rmSync(cwd, { recursive: true });
    expect(await text("wc -c", Buffer.alloc(300_000))).toMatch(/^\s*300000\n$/);
    expect(await text("echo next")).toBe("next\n");
  });

  it("drops a shell that was aborted, died or said too much", async () => {
    const { text, children } = setUp();
    await text(":");
    const controller = new AbortController();
    const aborted = text("echo late", undefined, controller.signal);
    process.nextTick(() => controller.abort());
    await expect(aborted).rejects.toMatchObject({ code: "ABORTED", effect: "unknown" });
    await expect(text("echo part; exit")).rejects.toMatchObject({ code: "SANDBOX_UNREACHABLE", effect: "unknown" });
    await expect(text("head -c 9000000 /dev/zero")).rejects.toMatchObject({ code: "UNEXPECTED_RESPONSE" });
    expect(await text("echo fine")).toBe("fine\n");
    expect(children).toHaveLength(4);
  });

  it("when gated, runs no script that a frozen shell was sent", async () => {
    const paused = new SandboxError("SANDBOX_PAUSED", "Paused.", { effect: "none" });
    let frozen = false;
    const explainSilence = async () => (frozen ? Promise.reject(paused) : undefined);
    const { text, children, cwd } = setUp({ gated: true, explainSilence });
    await text(":");
    const [shell] = children as [ChildProcess];
    frozen = shell.kill("SIGSTOP");
    await expect(text("echo >ran")).rejects.toMatchObject({ code: "SANDBOX_PAUSED", effect: "none" });
    shell.kill("SIGCONT");
    await once(shell, "exit");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });
}

it("reports no effect when no shell opens", async () => {
  const channel = shellChannel(() => Promise.reject(new Error("refused")));
  await expect(channel.run({ operation: "test", script: ":", timeoutMs: 60_000 }, never())).rejects.toMatchObject({
    code: "SANDBOX_UNREACHABLE",
    effect: "none",
    retryable: true,
  });
});

it("finds the markers however the output is cut", () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.infiniteStream(fc.integer({ min: 1, max: 30 })), (output, sizes) => {
      const onReady = vi.fn();
      const reply = new Reply("the-end-marker", { ready: "the-ready-marker", onReady });
      let rest = Buffer.concat([Buffer.from("the-ready-marker\n"), output, Buffer.from("the-end-marker\n")]);
      let whole: ReturnType<Reply["add"]>;
      while (rest.length > 0) {
        const size = sizes.next().value;
        whole = reply.add(rest.subarray(0, size));
        rest = rest.subarray(size);
      }
      expect(whole).toEqual({ output: Buffer.from(output), strayBytes: 0 });
      expect(onReady).toHaveBeenCalledOnce();
    }),
  );
});
