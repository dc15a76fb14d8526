// npm run kill-owners -- [--rounds=100] [--runtime=namespaces] [--runtime=docker]
import { parseArgs } from "node:util";
import * as z from "zod/mini";
import { killOwners, type Round } from "./rounds.ts";

const { values } = parseArgs({
  options: {
    rounds: { type: "string", default: "100" },
    runtime: { type: "string", multiple: true, default: ["namespaces", "docker"] },
  },
});
const chosen = z
  .object({ rounds: z.coerce.number().check(z.positive()), runtime: z.array(z.enum(["namespaces", "docker"])) })
  .safeParse(values).data;
if (!chosen) {
  console.error("--rounds is a number above zero, and --runtime is namespaces or docker.");
  process.exit(2);
}

for (const runtime of chosen.runtime) {
  const rounds: Round[] = [];
  for await (const round of killOwners(runtime, chosen.rounds)) {
    rounds.push(round);
    for (const leftover of round.leftovers) console.log(`${runtime}, killed at "${round.moment}", left: ${leftover}`);
    if (rounds.length % 10 === 0) console.error(`${runtime}: ${rounds.length} of ${chosen.rounds}`);
  }
  const dirty = rounds.filter(({ leftovers }) => leftovers.length > 0).length;
  const inCreate = rounds.filter(({ moment }) => moment === "create").length;
  const seconds = rounds.map(({ cleanMs }) => cleanMs / 1000).sort((a, b) => a - b);
  console.log(
    `${runtime}: ${rounds.length} owners killed, ${inCreate} during create; ${dirty} left something behind. ` +
      `All gone after ${seconds[seconds.length >> 1]?.toFixed(1)} s (median), ${seconds.at(-1)?.toFixed(1)} s (longest).`,
  );
  if (dirty > 0) process.exitCode = 1;
}
