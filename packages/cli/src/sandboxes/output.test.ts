import type { CommandEnd, OutputChunk } from "@sandport/core";
import { expect, test, vi } from "vitest";
import { Terminal } from "../terminal/terminal.ts";
import { OutputRelay } from "./output.ts";

const chunk = (skippedBytes: number, type = "stdout") =>
  ({ type, data: new Uint8Array(), skippedBytes }) as OutputChunk;
const end = (truncated: boolean) => ({ type: "end", truncated }) as CommandEnd;

test.for([
  ["whole output", [chunk(0), end(false)], [], true],
  ["a gap", [chunk(7), end(true)], ["The output is incomplete: 7 bytes of stdout were no longer kept."], false],
  [
    "a gap in stderr",
    [chunk(7, "stderr"), end(true)],
    ["The output is incomplete: 7 bytes of stderr were no longer kept."],
    true,
  ],
  ["a gap with no place", [chunk(0), end(true)], ["The output is incomplete: some of it was no longer kept."], false],
] as const)("%s is reported as it is, and once", async ([, events, warnings, whole]) => {
  const terminal = new Terminal(new AbortController().signal);
  const warn = vi.spyOn(terminal, "warn").mockReturnValue();
  const relay = new OutputRelay(terminal);
  expect(await relay.pass(events)).toBe(events[1]);
  expect(relay.stdoutIsWhole).toBe(whole);
  expect(warn.mock.calls.flat()).toEqual(warnings);
});
