// Prepares a workspace once, then tries several fixes at the same time, each in its own copy.
//
//   npx tsx examples/snapshot-fan-out.ts
import { local } from "sandport/local";

const provider = local();

async function prepare(): Promise<string> {
  await using box = await provider.create({
    files: {
      "add.sh": "echo $(($1 ? $2))\n",
      "test.sh": '[ "$(sh add.sh 2 3)" = 5 ]\n',
    },
  });
  // Anything slow, such as installing dependencies, belongs here: every attempt starts after it.
  return await box.snapshot();
}

async function attempt(snapshot: string, operator: string): Promise<string> {
  await using box = await provider.create({ snapshot });
  await box.files.write("add.sh", (await box.files.readText("add.sh")).replace("?", operator));
  const { ok } = await box.run("sh test.sh");
  return `${operator} ${ok ? "passes" : "fails"}`;
}

const snapshot = await prepare();
try {
  const verdicts = await Promise.all(["-", "+", "*"].map((operator) => attempt(snapshot, operator)));
  console.log(verdicts.join("\n"));
} finally {
  await provider.deleteSnapshot(snapshot);
}
