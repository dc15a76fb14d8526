import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

// The lowest and highest tags, and those on either side of where the limit in bytes gains a leading 9.
const TAGS = ["100000000000000", "878901011000001", "878911011000001", "899999999999999"];

test.for([["dash"], ["bash"], ["busybox", "sh"]])(
  "%s finds any tag in the limit alone",
  ([shell, ...args], { skip }) => {
    skip(
      !process.env.CI && spawnSync(shell, [...args, "-c", "[ -e /proc/self ]"]).status !== 0,
      `needs ${shell} on Linux`,
    );
    const script = `. "$1"; shift; for sp_run; do (sp_tag_self; sp_read_tag self; echo "$sp_tag"); done`;
    const source = join(import.meta.dirname, "tag.sh");
    expect(execFileSync(shell, [...args, "-c", script, "sh", source, ...TAGS], { encoding: "utf8" })).toBe(
      `${TAGS.join("\n")}\n`,
    );
  },
);
