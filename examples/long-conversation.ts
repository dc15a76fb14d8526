// A conversation that outlives its first sandbox's lifetime, on each cloud. It runs on the emulators, where a lifetime
// of hours is cut to half a minute.
//
//   npx tsx examples/long-conversation.ts
import { setTimeout as sleep } from "node:timers/promises";
import { type Sandbox, type SandboxProvider, supports } from "sandport";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { startAwsEmulator, startGcpEmulator } from "sandport/testing";

const PERIOD_MS = 10_000;
const TTL_MS = 3 * PERIOD_MS;

/** `sentAt` is the message's own time, so that a retry of the request reaches the same sandbox. */
async function sandboxFor(provider: SandboxProvider, threadId: string, sentAt: number): Promise<Sandbox> {
  if (supports(provider, "extend")) {
    const { sandbox } = await provider.getOrCreate({ name: threadId }, { ttlMs: TTL_MS });
    await sandbox.extend(TTL_MS);
    return sandbox;
  }
  const period = Math.floor(sentAt / PERIOD_MS);
  const key = (ago: number): { name: string } => ({ name: `${threadId}/${period - ago}` });
  const from = (await provider.get(key(0))) ?? (await provider.get(key(1))) ?? (await provider.get(key(2)));
  return (await provider.getOrCreate(key(0), { ttlMs: TTL_MS, from })).sandbox;
}

async function converse(provider: SandboxProvider): Promise<string> {
  const began = Date.now();
  const ids = new Set<string>();
  let firstEnd = Number.POSITIVE_INFINITY;
  for (let turn = 1; ; turn++) {
    const sentAt = began + (turn - 1) * PERIOD_MS;
    await sleep(Math.max(sentAt - Date.now(), 0));
    const sandbox = await sandboxFor(provider, "thread-1", sentAt);
    const { stdout } = await sandbox.run("echo >>turns; wc -l <turns", { idempotencyKey: `turn-${turn}` });
    if (Number(stdout) !== turn) throw new Error(`${provider.name} remembers ${stdout.trim()} of ${turn} turns.`);
    ids.add(sandbox.id);
    firstEnd = Math.min(firstEnd, sandbox.expiresAt.getTime());
    if (Date.now() > firstEnd + 2000)
      return `${provider.name}: outlived it in ${ids.size > 1 ? "later sandboxes" : "one sandbox"}`;
  }
}

await using google = await startGcpEmulator();
await using interpreter = await startAwsEmulator();
await using runtime = await startAwsEmulator({ runtime: "agent-runtime" });
const providers = [gcp(google.options), aws(interpreter.options), aws(runtime.options)];
for (const line of await Promise.all(providers.map(converse))) console.log(line);
