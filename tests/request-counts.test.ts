// In the cloud a call costs its round trips, so their number is pinned here, as the emulators count them.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openAwsEmulator, startGcpCloud } from "@sandport/emulators/internal";
import type { Sandbox } from "sandport";
import { aws } from "sandport/aws";
import { openContext } from "sandport/code";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { afterAll, beforeAll, describe, test } from "vitest";

const KIB = 1024;
const home = mkdtempSync(join(tmpdir(), "sandport-"));
const backing = local({ home });
afterAll(() => rmSync(home, { recursive: true, force: true }));

async function onGcp(runtime) {
  const { emulator } = await startGcpCloud({ runtime, backing }, { refusedProbes: 0 });
  return { emulator, provider: (options = {}) => gcp({ ...emulator.options, ...options }) };
}

async function onAws(runtime) {
  const { emulator } = await openAwsEmulator({ runtime, backing });
  return { emulator, provider: (options = {}) => aws({ ...emulator.options, ...options }) };
}

/** `requestBytes` and `replyBytes` are the bytes of a file that one call holds, once they are encoded. */
const clouds = [
  { name: "gcp:shell", open: () => onGcp("shell"), probes: 1, requestBytes: 84 * KIB, replyBytes: 900_000 },
  { name: "gcp:agent", open: () => onGcp("agent"), probes: 1, requestBytes: 500 * KIB, replyBytes: 890_000 },
  {
    name: "aws:code-interpreter",
    open: () => onAws("code-interpreter"),
    probes: 2,
    // Bulk cannot pass through its terminal, so a piece is a file transfer and a command.
    perPiece: 2,
    requestBytes: 4096 * KIB,
    replyBytes: 2048 * KIB,
  },
  {
    name: "aws:agent-runtime",
    open: () => onAws("agent-runtime"),
    probes: 1,
    requestBytes: 4096 * KIB,
    replyBytes: 2048 * KIB,
  },
];

const sourceFiles = Object.fromEntries(
  Array.from({ length: 1000 }, (_, file) => {
    const lines = Array.from(
      { length: 20 },
      (_, line) => `export const value${file}_${line} = compute(${file * line}, "${line}");`,
    );
    return [`src/part-${file % 20}/file-${file}.ts`, lines.join("\n").padEnd(1000)];
  }),
);

describe.concurrent.each(clouds)("$name", ({ open, probes, perPiece = 1, requestBytes, replyBytes }) => {
  describe("work", { concurrent: false }, () => {
    let cloud: Awaited<ReturnType<typeof open>>;
    let box: Sandbox;
    const calls = [];

    /** The operations of all the requests that `work` causes. */
    async function requestsOf(work) {
      const before = cloud.emulator.requests.length;
      calls.length = 0;
      await work();
      return cloud.emulator.requests.slice(before).map(({ operation }) => operation);
    }

    beforeAll(async () => {
      cloud = await open();
      const onEvent = (event) => calls.push({ ...event, endedAt: performance.now() });
      box = await cloud.provider({ onEvent }).create();
      return () => cloud.emulator.close();
    });

    test(`create adds ${probes} to the backend's own calls`, async ({ expect }) => {
      const requests = await requestsOf(() => cloud.provider().create({ env: { A: "1" } }));
      expect(requests.filter((operation) => operation === "execute")).toHaveLength(probes);
    });

    test("a client that knows only the ref runs a short command in 1", async ({ expect }) => {
      const run = async () => expect((await cloud.provider().connect(box.ref).run("echo hi")).stdout).toBe("hi\n");
      expect(await requestsOf(run)).toEqual(["execute"]);
    });

    test("a cell takes 1", async ({ expect }) => {
      const context = await openContext(box, { language: "javascript" });
      const run = async () => expect((await context.run("console.log('hi'); 1")).stdout).toBe("hi\n");
      expect(await requestsOf(run)).toEqual(["execute"]);
      await context.close();
    });

    test("a small write, read, stat and list take 1 each", async ({ expect }) => {
      for (const step of [
        () => box.files.write("small/file", "text"),
        async () => expect(await box.files.readText("small/file")).toBe("text"),
        async () => expect(await box.files.stat("small/file")).toMatchObject({ size: 4 }),
        async () => expect(await box.files.list("small")).toHaveLength(1),
      ]) {
        expect(await requestsOf(step)).toEqual(["execute"]);
      }
    });

    test("1,000 source files of 1 KB take at most 5", async ({ expect }) => {
      expect((await requestsOf(() => box.files.writeMany(sourceFiles))).length).toBeLessThanOrEqual(5);
      expect((await box.run("find src -type f | wc -l")).stdout.trim()).toBe("1000");
    });

    test("a large file takes its pieces and 2, and they travel side by side", async ({ expect }) => {
      const data = randomBytes(Math.max(requestBytes, replyBytes) * 2.5);
      const written = await requestsOf(() => box.files.write("large", data));
      expect(written.length).toBeLessThanOrEqual(perPiece * Math.ceil(data.length / requestBytes) + 2);
      const [first, ...later] = calls.filter(({ operation }) => operation === "stage");
      expect(later.some(({ endedAt, durationMs }) => endedAt - durationMs < first.endedAt)).toBe(true);

      const read = await requestsOf(async () => expect(data.equals(await box.files.read("large"))).toBe(true));
      expect(read.length).toBeLessThanOrEqual(perPiece * Math.ceil(data.length / replyBytes) + 2);
    });
  });

  test("a silent job takes 1 in 20 seconds, and its next output is not missed", async ({ expect }) => {
    const { emulator, provider } = await open();
    await using _ = emulator;
    const job = await (await provider().create()).start("cat", { openStdin: true });
    const [before, start] = [emulator.requests.length, performance.now()];
    const lines = job.lines()[Symbol.asyncIterator]();
    const next = lines.next();
    // The silence is what is tested, so it has to be waited out.
    await sleep(19_000);
    expect(emulator.requests.length - before).toBeLessThanOrEqual(Math.ceil((performance.now() - start) / 20_000));
    await job.write("news\n");
    expect((await next).value).toEqual({ type: "stdout", text: "news" });
    await lines.return();
  });
});
