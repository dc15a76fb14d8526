// Records what a release offers and stores, for the tests beside this file. Run it once, in a checkout of the release:
//
//   npm run build && npx tsx tests/release/record.ts
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agentProgram } from "@sandport/agent";
import type { Sandbox, SandboxProvider } from "sandport";
import { aiSdkSandbox } from "sandport/adapters/ai-sdk";
import { aws } from "sandport/aws";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { startAwsEmulator, startGcpEmulator } from "sandport/testing";
import manifest from "../../package.json" with { type: "json" };
import { Invocation } from "../../packages/cli/src/invocation.ts";
import { buildProgram } from "../../packages/cli/src/program.ts";
import { ROOT } from "../../scripts/repository.ts";
import { converse } from "./agent-conversation.ts";
import { KEYED, NAMES, REUSED, SCOPE, TOOL_CALL, WORKLOAD } from "./inputs.ts";
import { describeCommandLine, describeTools } from "./interfaces.ts";
import { type Machine, notingScripts, thirdParty } from "./third-party.ts";

const folder = join(import.meta.dirname, manifest.version);
const home = mkdtempSync(join(tmpdir(), "sandport-"));
const save = (name: string, value: unknown): void =>
  writeFileSync(join(folder, name), `${JSON.stringify(value, undefined, 2)}\n`);
const addressOf = ({ ref, id, generation, workdir, expiresAt }: Sandbox): object => ({
  ref,
  id,
  generation,
  workdir,
  expiresAt,
});

async function storedByThirdParty(): Promise<object> {
  process.env.SANDPORT_REUSE = "1";
  const machines: Machine[] = [];
  const provider = thirdParty(machines, { scope: SCOPE });
  const box = await provider.create();
  const named = [];
  for (const name of NAMES) named.push((await provider.getOrCreate({ name })).sandbox.id);
  const reused = [];
  for (const options of REUSED) reused.push((await provider.create(options)).id);
  const withWorkload = (await provider.create({ workload: WORKLOAD })).ref;
  const snapshot = await (await provider.create()).snapshot();

  const keyed = [];
  for (const { command, options } of KEYED) {
    const scripts: string[] = [];
    await notingScripts(machines, scripts).connect(box.ref).start(command, options).catch(String);
    const [fingerprint] = /\b[0-9a-f]{32}\b/.exec(scripts.join()) ?? [];
    keyed.push({ jobId: (await box.start(command, options)).id, fingerprint });
  }
  await aiSdkSandbox(box).run(TOOL_CALL);
  const job = await box.start("unkeyed");
  const cursors = [];
  for await (const event of job.output()) if (event.type !== "end") cursors.push(event.cursor);
  return { box: addressOf(box), named, reused, withWorkload, snapshot, keyed, jobId: job.id, cursors, machines };
}

async function ownRefs(): Promise<object> {
  const backing = local({ home });
  await using google = await startGcpEmulator({ backing });
  await using amazon = await startAwsEmulator({ backing });
  const providers: SandboxProvider[] = [backing, gcp(google.options), aws(amazon.options)];
  const refs: Record<string, object> = {};
  for (const provider of providers) {
    await using box = await provider.create();
    refs[provider.name] = addressOf(box);
  }
  return refs;
}

mkdirSync(folder);
for (const file of readdirSync(join(ROOT, "dist"), { recursive: true, encoding: "utf8" })) {
  if (/^(?!bin\.|check-peers\.).*\.d\.ts$/.test(file)) cpSync(join(ROOT, "dist", file), join(folder, "types", file));
}
writeFileSync(join(folder, "agent.cjs"), agentProgram);
save("agent-conversation.json", await converse(agentProgram));
save("mcp-tools.json", await describeTools(join(ROOT, "dist/bin.js"), home));
save("command-line.json", describeCommandLine(buildProgram(new Invocation([]))));
save("stored.json", { ...(await storedByThirdParty()), refs: await ownRefs() });
rmSync(home, { recursive: true, force: true });
