// An agent is built into its user's image, so a client and an agent of different releases meet both ways round.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { startAwsEmulator, startGcpEmulator } from "sandport/testing";
import { afterAll, expect, test, vi } from "vitest";
import conversation from "./0.1.0/agent-conversation.json" with { type: "json" };
import { converse } from "./agent-conversation.ts";

// The emulators then boot 0.1.0's agent, with a mark that shows it.
vi.mock("@sandport/agent", async (today) => {
  const { readFile } = await import("node:fs/promises");
  const program = await readFile(join(import.meta.dirname, "0.1.0/agent.cjs"), "utf8");
  const mark = 'require("fs").writeFileSync(process.env.SANDPORT_AGENT_ROOT + "/release", "0.1.0");';
  return { ...(await today()), agentProgram: `${program}\n${mark}` };
});

const home = mkdtempSync(join(tmpdir(), "sandport-"));
afterAll(() => rmSync(home, { recursive: true, force: true }));

test("today's agent answers all that 0.1.0's did", async () => {
  const { agentProgram } = await vi.importActual("@sandport/agent");
  expect(await converse(agentProgram)).toMatchObject(conversation);
});

test.each([
  ["agent", startGcpEmulator, gcp],
  ["plain-agent", startGcpEmulator, gcp],
  ["agent-runtime", startAwsEmulator, aws],
])("today's client works with 0.1.0's agent on %s", async (runtime, startEmulator, connect) => {
  await using backing = local({ home });
  await using emulator = await startEmulator({ runtime, backing });
  await using provider = connect(emulator.options);
  await using box = await provider.create({ files: { "a.txt": "made by " } });
  expect(await box.run("cat a.txt release | tee b.txt; exit 3")).toMatchObject({
    stdout: "made by 0.1.0",
    exitCode: 3,
  });
  expect(await box.files.readText("b.txt")).toBe("made by 0.1.0");
  expect(await (await box.start("sleep 600")).cancel()).toMatchObject({ status: "cancelled" });
});

test("0.1.0's agent cannot extend a sandbox or end an idle one, and the error says what to do", async () => {
  await using backing = local({ home });
  await using emulator = await startAwsEmulator({ runtime: "agent-runtime", backing });
  await using provider = aws(emulator.options);
  const refusal = { code: "UNSUPPORTED", effect: "none", message: expect.stringContaining("Rebuild the image") };
  await expect(provider.create({ idleTimeoutMs: 60_000 })).rejects.toMatchObject(refusal);
  expect(emulator.sandboxIds()).toEqual([]);
  await using box = await provider.create();
  await expect(box.extend(3_600_000)).rejects.toMatchObject(refusal);
  expect(await box.info()).toMatchObject({ expiresAt: box.expiresAt });
});
