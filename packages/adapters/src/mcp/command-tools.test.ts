import { expect, test } from "vitest";
import { GAP, SURVIVORS, withBadEndings } from "../../test/bad-endings.ts";
import { useLocalProvider } from "../../test/local-provider.ts";
import { parseLimits } from "../model/limits.ts";
import { addCommandTools } from "./command-tools.ts";

const provider = useLocalProvider();

test("run, cancel and poll tell of survivors, and those that give output tell of a gap", async ({ signal }) => {
  await using box = await withBadEndings(provider).create();
  const tools = {};
  addCommandTools(({ name, call }) => {
    tools[name] = async (input) => (await call(box, input, signal)).text;
  }, parseLimits({}));

  expect(await tools.run({ command: "echo hi" })).toBe(`hi\n${GAP}\n${SURVIVORS}\n[Exit code 0]`);
  const job_id = (await tools.start({ command: "sleep 600" })).split(" ").at(-1);
  expect(await tools.cancel({ job_id })).toBe(`Cancelled.\n${SURVIVORS}`);
  expect(await tools.poll({ job_id, wait_seconds: 10 })).toBe(
    `${GAP}\n[The command was cancelled before it finished.]\n${SURVIVORS}`,
  );
});
