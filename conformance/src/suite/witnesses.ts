// What happened inside a sandbox, seen from inside it and not from what the SDK says.
import { randomBytes, randomInt } from "node:crypto";
import type { AnySandbox } from "./backend.ts";
import { sh, until } from "./checks.ts";

const scratchFile = (stem: string): string => `/tmp/${stem}-${randomBytes(5).toString("hex")}`;

/** A side effect that can be counted. */
export function tally(box: AnySandbox): { mark: string; count(): Promise<number> } {
  const file = scratchFile("tally");
  return {
    mark: `echo >>${file}`,
    count: async () => (await sh(box, `[ ! -e ${file} ] || cat ${file}`)).length,
  };
}

/** Holds a command at `wait` until the case opens it. A pipe, so that waiting costs no processor time. */
export async function gate(box: AnySandbox): Promise<{ wait: string; open(): Promise<unknown> }> {
  const pipe = scratchFile("gate");
  await sh(box, `mkfifo ${pipe}`);
  return { wait: `read -r _ <${pipe}`, open: () => sh(box, `echo >${pipe}`) };
}

export interface Sleeper {
  /** Sleeps for days, under a command line that no other process has. */
  readonly command: string;
  count(): Promise<number>;
  reaches(count: number): Promise<void>;
}

export function sleeper(box: AnySandbox): Sleeper {
  const seconds = randomInt(1_000_000, 9_999_999);
  const count = async (): Promise<number> =>
    (await box.run("cat /proc/[0-9]*/cmdline")).stdout.split(`sleep\0${seconds}\0`).length - 1;
  return {
    command: `sleep ${seconds}`,
    count,
    reaches: (wanted) => until(`${wanted} of its processes live`, async () => (await count()) === wanted),
  };
}
