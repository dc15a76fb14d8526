import { readdir, readFile } from "node:fs/promises";
import { expect } from "vitest";
import { pin } from "../suite/case.ts";
import { sh, until } from "../suite/checks.ts";

async function watchdogOf(pid: number): Promise<number> {
  const read = (path: string): Promise<string> => readFile(`/proc/${path}`, "utf8").catch(() => "");
  for (const candidate of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    if (!(await read(`${candidate}/cmdline`)).includes("\0sandport-watchdog\0")) continue;
    if ((await read(`${candidate}/status`)).includes(`\nPPid:\t${pid}\n`)) return Number(candidate);
  }
  return expect.fail("The owner has no watchdog.");
}

/** For the local runtimes. Alone, because any other case's new provider would do the sweep. */
export const sweepCase = pin("O2", "the next process sweeps when the watchdog died too", { alone: true }, async (t) => {
  const child = t.child<null, string>(null, async (provider, _, report) => {
    report((await provider.create({ endWithProcess: true })).id);
    setInterval(() => {}, 60_000);
  });
  const id = await child.next();
  t.adopt(id);
  const bystander = await t.provider().create({ endWithProcess: true });
  process.kill(await watchdogOf(child.pid), "SIGKILL");
  await child.kill();
  expect(await t.exists(id)).toBe(true);

  await t.provider().list();
  await until("the backend has lost the sandbox", async () => !(await t.exists(id)));
  expect(await sh(bystander, "echo alive")).toBe("alive\n");
});
