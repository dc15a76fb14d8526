import { openContext } from "@sandport/code";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure } from "../../suite/checks.ts";
import { answer, type GcpBackend, intercept, ownCloud } from "./backend.ts";

export const plainLimitCases = [
  pin<GcpBackend>("B4", "env and a workload at create are refused before any request", async (t) => {
    const { provider, emulator } = await ownCloud(t);
    expect(provider.traits.recovery).toBe(false);
    expect((await failure(provider.create({ env: { A: "1" } }), "UNSUPPORTED")).message).toMatch(
      /env with each command/,
    );
    await failure(provider.create({ workload: { command: "true" } }), "UNSUPPORTED");
    expect(emulator.requests).toEqual([]);
  }),

  pin<GcpBackend>("B4", "whatever else the protocol cannot carry is refused before any request", async (t) => {
    const box = await t.box();
    const sent = intercept(t, box);
    const { files } = box;
    const calls = [
      () => box.run("cat", { stdin: "a" }),
      () => box.start("cat", { openStdin: true }),
      () => box.run("true", { idempotencyKey: "a" }),
      () => box.run("true", { leftovers: "end" }),
      () => box.jobs(),
      () => openContext(box),
      () => files.write("a", "", { mode: 0o755 }),
      () => files.stat("a"),
      () => files.list(),
      () => files.mkdir("a"),
      () => files.remove("a"),
      () => files.rename("a", "b"),
      () => box.fetch(80, "/"),
      () => box.forward(80),
      async () => files.upload(await t.hostFolder(), "a"),
      async () => files.download("a", await t.hostFolder()),
    ];
    for (const call of calls) await failure(call, "UNSUPPORTED", { effect: "none" });
    await failure(files.writeMany({ a: "", b: new Uint8Array(540 * 1024 + 1) }), "LIMIT_EXCEEDED", { effect: "none" });
    await failure(box.run(`#${"a".repeat(128 * 1024)}`), "LIMIT_EXCEEDED", { effect: "none" });
    expect(sent).toEqual([]);
  }),

  pin<GcpBackend>(
    "B4",
    "the largest write fits the relay, and reads page, or cut an older agent's whole file",
    async (t) => {
      const box = await t.box();
      const path = t.unique();
      await box.files.write(path, "x".repeat(540 * 1024));
      await box.run(`cat ${path} ${path} ${path} ${path} >${path}.4`);
      expect(await box.files.read(`${box.workdir}/${path}.4`)).toHaveLength(4 * 540 * 1024);
      intercept(t, box, () => answer({ contentsBase64: Buffer.from("abcdef").toString("base64") }));
      expect(Buffer.from(await box.files.read(path, { offset: 2, length: 3 })).toString()).toBe("cde");
    },
  ),

  pin<GcpBackend>("B5", "the generation follows the agent's boot id", async (t) => {
    const provider = t.provider();
    const box = await provider.create();
    expect((await provider.get(box.id))?.generation).toBe(box.generation);
    await t.backend.emulator.replace(box.id);
    expect((await provider.get(box.id))?.generation ?? box.generation).not.toBe(box.generation);
  }),

  pin<GcpBackend>("B5", "an empty or missing boot id is unreachable", async (t) => {
    const box = await t.box();
    for (const health of [{ protocolVersion: 1, bootId: "" }, { protocolVersion: 1 }]) {
      intercept(t, box, () => answer(health));
      await failure(t.provider({ budgets: { retryMs: 100, readyMs: 4000 } }).get(box.id), "SANDBOX_UNREACHABLE");
    }
  }),
];
