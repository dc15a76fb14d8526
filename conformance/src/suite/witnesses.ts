// What happened inside a sandbox, seen from inside it and not from what the SDK says.
import { randomBytes, randomInt } from "node:crypto";
import type { AnySandbox } from "./backend.ts";
import { sh, until } from "./checks.ts";

const scratchFile = (stem: string): string => `/tmp/${stem}-${randomBytes(5).toString("hex")}`;

export interface Counter {
  count(): Promise<number>;
  reaches(count: number, timeoutMs?: number): Promise<unknown>;
}

function counter(what: string, count: Counter["count"]): Counter {
  return {
    count,
    reaches: (wanted, timeoutMs) =>
      until(`${what} number ${wanted}`, async () => (await count()) === wanted, timeoutMs),
  };
}

/** Counts how often `mark` has run. */
export function tally(box: AnySandbox): Counter & { mark: string } {
  const file = scratchFile("tally");
  const count = async (): Promise<number> => (await sh(box, `[ ! -e ${file} ] || cat ${file}`)).length;
  return { mark: `echo >>${file}`, ...counter("the marks", count) };
}

/** Holds a command at `wait` until the case opens it. A pipe, so that waiting costs no processor time. */
export async function gate(box: AnySandbox): Promise<{ pipe: string; wait: string; open(): Promise<unknown> }> {
  const pipe = scratchFile("gate");
  await sh(box, `mkfifo ${pipe}`);
  // Under gVisor a pause interrupts the open.
  const wait = `until { read -r _ <${pipe}; } 2>/dev/null; do :; done`;
  return { pipe, wait, open: () => sh(box, `echo >${pipe}`) };
}

/** Counts the live processes of `command`, which sleeps for days under a command line that no other has. */
export function sleeper(box: AnySandbox): Counter & { command: string } {
  const seconds = randomInt(1_000_000, 9_999_999);
  const count = async (): Promise<number> =>
    (await box.run("cat /proc/[0-9]*/cmdline")).stdout.split(`sleep\0${seconds}\0`).length - 1;
  return { command: `sleep ${seconds}`, ...counter("the sleeping processes", count) };
}
