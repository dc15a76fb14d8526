import { expect } from "vitest";
import { pin } from "../suite/case.ts";
import { sh, until } from "../suite/checks.ts";
import { backgroundOf } from "./background.ts";

/** For the local runtimes. Alone, because any other case's new provider would do the sweep. */
export const sweepCase = pin("O2", "the next process sweeps when the watchdog died too", { alone: true }, async (t) => {
  const child = t.child<null, string>(null, async (provider, _, report) => {
    report((await provider.create({ endWithProcess: true })).id);
    setInterval(() => {}, 60_000);
  });
  const id = await child.next();
  t.adopt(id);
  const bystander = await t.provider().create({ endWithProcess: true });
  process.kill(await backgroundOf(child.pid, "sandport-watchdog"), "SIGKILL");
  await child.kill();
  expect(await t.exists(id)).toBe(true);

  await t.provider().list();
  await until("the backend has lost the sandbox", async () => !(await t.exists(id)));
  expect(await sh(bystander, "echo alive")).toBe("alive\n");
});
