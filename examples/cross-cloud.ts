// Runs one job on Google Cloud and then on AWS, and carries its workspace from one to the other.
//
//   npx tsx examples/cross-cloud.ts           on the emulators, with no account
//   npx tsx examples/cross-cloud.ts --live    on the real services, with your credentials and at your cost
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SandboxProvider } from "sandport";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { startAwsEmulator, startGcpEmulator } from "sandport/testing";

/** Counts the words of the input that no earlier run has counted, and adds them to the total. */
const job = `
  for file in inbox/*; do
    wc -w < "$file" >> counts && rm "$file"
  done
  total=0
  while read -r count; do total=$((total + count)); done < counts
  echo "$total words so far"`;

async function runOn(provider: SandboxProvider, workspace: string, text: string): Promise<void> {
  await using box = await provider.create({ ttlMs: 5 * 60_000 });
  await box.files.upload(workspace, "work");
  await box.files.write("work/inbox/next.txt", text);
  const result = await box.run(job, { cwd: "work" });
  if (!result.ok) throw new Error(`The job failed on ${provider.name}: ${result.stderr}`);
  await box.files.download("work", workspace);
  console.log(`${provider.name}: ${result.stdout.trim()}`);
}

const live = process.argv.includes("--live");
await using gcpEmulator = live ? undefined : await startGcpEmulator();
await using awsEmulator = live ? undefined : await startAwsEmulator();

const workspace = await mkdtemp(join(tmpdir(), "cross-cloud-"));
try {
  await writeFile(join(workspace, "counts"), "");
  await runOn(gcp(gcpEmulator?.options), workspace, "one two three");
  await runOn(aws(awsEmulator?.options), workspace, "four five");
} finally {
  await rm(workspace, { recursive: true, force: true });
}
