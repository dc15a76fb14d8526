import { expect, test, vi } from "vitest";
import { logsCommand } from "./logs.ts";

test.for([
  ["before them is not reported", 7, "1", 0],
  ["among them is reported", 7, "5", 1],
  ["with no place is reported", 0, "1", 1],
] as const)("with --tail lines, a gap %s", async ([, skippedBytes, lines, warnings]) => {
  const chunks = [{ type: "stdout", data: Buffer.from("a\nb\n"), skippedBytes }];
  const sandbox = {
    job: () => ({ poll: async () => ({ chunks, cursor: "", end: { type: "end", truncated: true } }) }),
  };
  const terminal = { relay: vi.fn(), warn: vi.fn() };
  const cli = { terminal, provider: async () => ({ get: async () => sandbox }) };
  await logsCommand(cli).parseAsync(["--tail", lines, "dev", "job"], { from: "user" });
  expect(terminal.warn).toHaveBeenCalledTimes(warnings);
});
