import { readFile } from "node:fs/promises";
import { selectProvider } from "@sandport/auto";
import { local } from "@sandport/provider-local";
import { expect } from "vitest";
import { largeFileCase } from "../cases/files.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, until } from "../suite/checks.ts";

async function watchdogOf(owner: number): Promise<number | undefined> {
  const children = (await readFile(`/proc/${owner}/task/${owner}/children`, "utf8")).match(/\d+/g) ?? [];
  for (const pid of children) {
    if ((await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")).includes("sandport-watchdog"))
      return Number(pid);
  }
  return undefined;
}

/** What all local runtimes share, or is too slow to repeat in every column. They run in that of Linux's default. */
export const localCases: readonly Case[] = [
  largeFileCase(100),
  pin("O2", "when the watchdog died too, the next user of the runtime sweeps", { alone: true }, async (t) => {
    const owner = t.child<null, string>(null, async (provider, _, report) => {
      const box = await provider.create({ endWithProcess: true });
      report(box.id);
      await box.run("sleep 600");
    });
    const id = await owner.next();
    t.adopt(id);
    process.kill(await until("it has a watchdog", () => watchdogOf(owner.pid)), "SIGKILL");
    await owner.kill();
    expect(await t.exists(id)).toBe(true);
    await t.provider().list();
    await until("it has been swept", async () => !(await t.exists(id)));
  }),
  pin("O7", "with no runtime named, Linux gets namespaces", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_PROVIDER", undefined);
    await using provider = await selectProvider({ local: { home: await t.hostFolder() } });
    await using box = await provider.create();
    expect([local().name, provider.name, (await box.run("echo up")).stdout]).toEqual([
      t.driver.name,
      t.driver.name,
      "up\n",
    ]);
  }),
  pin("O7", "a name that is not exact is refused, saying how it was chosen", { alone: true }, async (t) => {
    t.setEnv("SANDPORT_PROVIDER", "Local:Docker");
    expect((await failure(selectProvider(), "INVALID_INPUT")).message).toMatch(/SANDPORT_PROVIDER.*local:docker/);
    expect((await failure(selectProvider({ name: "docker" }), "INVALID_INPUT")).message).toMatch(
      /option.*local:docker/,
    );
  }),
  pin("O7", "a named runtime that cannot start is refused, never swapped", async (t) => {
    const host = `unix://${await t.hostFolder()}/absent.sock`;
    const error = await failure(selectProvider({ name: "local:docker", local: { host } }), "PROVIDER_UNAVAILABLE");
    expect(error.message).toContain("local:docker");
  }),
];
