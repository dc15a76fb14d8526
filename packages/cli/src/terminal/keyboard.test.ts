import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { typedKeys } from "./keyboard.ts";

test.for([
  [["~", "."], true],
  [["ls\r", "~", "."], true],
  [["ls\r~."], true],
  [["cd ~."], false],
  [["ls\r", "~", "/", "."], false],
] as const)("typing %j hangs up: %s", async ([keys, hangsUp]) => {
  const onHangUp = vi.fn();
  const passedOn = await text(typedKeys(Readable.from(keys.map((key) => Buffer.from(key))), onHangUp));
  expect(passedOn).toBe(keys.join(""));
  expect(onHangUp).toHaveBeenCalledTimes(hangsUp ? 1 : 0);
});
