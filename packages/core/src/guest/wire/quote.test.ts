import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quote, words } from "./quote.ts";

const awkward = fc.constantFrom(..."'\"\\$`*?[]{}()<>|&;!#~= \t\n\r-%é😀\x01\x7f\x81", "$(id)", "a", "if");
const text = fc.oneof(
  fc.string({ unit: awkward }),
  fc.string({ unit: "binary" }).map((value) => value.replaceAll("\0", "")),
);

test.for([["dash"], ["bash"], ["busybox", "sh"]])(
  "%s reads any text back, also when it is quoted twice",
  ([shell, ...args], { skip }) => {
    skip(!process.env.CI && spawnSync(shell, [...args, "-c", ":"]).status !== 0, `${shell} is not installed`);
    const texts = fc.sample(text, { seed: 1, numRuns: 2000 });
    const print = `printf '%s\\0' ${words(...texts)}`;
    for (const input of [print, `eval ${quote(print)}`]) {
      expect(execFileSync(shell, args, { input, encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(texts);
    }
  },
);
