import { expect, test } from "vitest";
import { parseLimits } from "./limits.ts";
import { keepEnd, lastChars } from "./output.ts";

test("output that fits is left alone", () => {
  expect(keepEnd("abc", 3)).toBe("abc");
});

test("longer output keeps its end, and says how much went", () => {
  expect(keepEnd("abcdef", 2)).toMatch(/^\[4 earlier characters were cut\..*\]\nef$/);
  expect(keepEnd("abcdef", 2, true)).toMatch(/^\[At least 4 earlier/);
});

test("a cut never splits a character", () => {
  expect(lastChars("a😀b", 2)).toBe("b");
  expect(lastChars("a😀b", 3)).toBe("😀b");
});

test.each([0, -1, 1.5, Number.NaN, "5"])("a limit of %o is refused by name", (timeoutMs) => {
  expect(() => parseLimits({ timeoutMs } as never)).toThrow("options.timeoutMs must be a whole number above zero.");
});

test("an unknown option is refused, with the known ones", () => {
  expect(() => parseLimits({ timeout: 5 } as never)).toThrow(/timeout is not an option.*timeoutMs, maxOutputChars/);
});
