import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { sh, until } from "../../suite/checks.ts";
import { type GcpBackend, ownCloud } from "./backend.ts";

export const queueingCase = pin<GcpBackend>("D1", "no call is cut if the server runs one at a time", async (t) => {
  const retries: string[] = [];
  const { provider, count } = await ownCloud(
    t,
    { shellCallsQueue: true, refusedProbes: 0 },
    { onEvent: ({ type, message }) => void (["retry", "recovery"].includes(type) && retries.push(message)) },
  );
  const box = await provider.create();
  const waiting = "until [ -e open ]; do sleep 0.2; done; echo done";
  const jobs = await Promise.all([box.start(waiting), box.start(waiting)]);
  const executes = count("execute");
  const endings = Promise.all(jobs.map((job) => job.wait()));
  await until("both waits are under way", () => count("execute") >= executes + 2);
  await sh(box, "touch open");
  expect((await endings).map(({ stdout }) => stdout)).toEqual(["done\n", "done\n"]);
  expect(retries).toEqual([]);
});
