// Installs sandport outside the checkout as users do, from the tarball and from a git URL (which takes HEAD, so commit
// first), in empty apps and in apps that have older versions of its peers, and uses it. It needs the npm registry, which
// is why it is not part of `npm test`. Arguments: more Node programs to try the tarball on, the newest last.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { transform } from "esbuild";
import { packedTarball } from "../tests/support/packed.ts";
import { pasteReadmeExample } from "../tests/support/readme-example.ts";
import { ROOT } from "./repository.ts";

const nodes = [process.execPath, ...process.argv.slice(2)];
const scratch = await mkdtemp(join(tmpdir(), "sandport-install-"));

async function run(folder: string, [program = "", ...words]: string[], node = process.execPath): Promise<string> {
  // Under `npm run`, npm's own variables would point the inner npm back at the checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [dirname(node), process.env.PATH].join(delimiter),
    SANDPORT_HOME: join(scratch, "home"),
    SANDPORT_PROVIDER: "",
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    // Git checks out as it does on Windows.
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.autocrlf",
    GIT_CONFIG_VALUE_0: "true",
  };
  const running = promisify(execFile)(program, words, { cwd: folder, env });
  running.child.stdin?.end();
  return (await running).stdout;
}

/** `others` are what the app had before it. */
async function install(name: string, source: string, others: string[] = []): Promise<string> {
  const folder = join(scratch, name);
  await cp(join(ROOT, "tests/package/apps"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{ "type": "module" }\n');
  const npmInstall = ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  if (others.length > 0) await run(folder, [...npmInstall, "--ignore-scripts", ...others]);
  await run(folder, [...npmInstall, source]);
  const asCommonJs = async (file: string): Promise<void> => {
    const { code } = await transform(await readFile(join(folder, file), "utf8"), { format: "cjs" });
    await writeFile(join(folder, "required", file), code);
  };
  await mkdir(join(folder, "required"));
  await writeFile(join(folder, "required/package.json"), '{ "type": "commonjs" }\n');
  await Promise.all(["local.js", "exercise.js"].map(asCommonJs));
  await pasteReadmeExample(folder);
  return folder;
}

async function use(name: string, folder: string, node: string): Promise<void> {
  assert.equal(await run(folder, ["npx", "--no", "sandport", "run", "--", "echo", "hi"], node), "hi\n");
  assert.equal(await run(folder, [node, "local.js"], node), "HELLO FILE_NOT_FOUND\n");
  assert.equal(await run(folder, [node, "required/local.js"], node), "HELLO FILE_NOT_FOUND\n");
  await run(folder, [node, "readme.mjs"], node);
  const version = (await run(folder, [node, "--version"])).trim();
  console.log(`${name}, Node ${version}: npx sandport, import, require and the README's code work`);
}

async function checkTarball(): Promise<void> {
  const folder = await install("tarball", await packedTarball());
  for (const node of nodes) await use("tarball", folder, node);
}

async function checkGit(): Promise<void> {
  await use("git URL", await install("git", `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`), process.execPath);
}

async function checkOlderPeers(): Promise<void> {
  const peers = ["ai@6", "vitest@3", "@openai/agents-core@0.19"];
  const folder = await install("older-peers", await packedTarball(), [...peers, "zod@4", "@types/node@20"]);
  await cp(join(ROOT, "tests/package/older-peers"), folder, { recursive: true });
  const tsc = [join(ROOT, "node_modules/.bin/tsc"), "--strict", "--skipLibCheck", "--module", "nodenext"];
  await run(folder, [...tsc, "--types", "node", "ai-6.ts"]);
  assert.equal(await run(folder, [process.execPath, "ai-6.js"]), "hello\n");

  // The adapter's own suite, which here finds the older framework.
  await cp(join(ROOT, "packages/adapters"), join(folder, "adapters"), { recursive: true });
  await rm(join(folder, "adapters/tsconfig.json"));
  await symlink(join(ROOT, "node_modules/@sandport"), join(folder, "node_modules/@sandport"));
  const test = { include: ["*.spec.js", "**/openai-agents.node22.ts"], testTimeout: 120_000, hookTimeout: 120_000 };
  await writeFile(
    join(folder, "vitest.config.js"),
    `export default ${JSON.stringify({ test, esbuild: { target: "node20" } })};`,
  );
  assert.match(await run(folder, ["npx", "--no", "vitest", "run", "--no-color"], nodes.at(-1)), /Test Files +2 passed/);
  console.log(`Beside ${peers.join(", ")}: it installs, and its entries for them work`);
}

async function checkPeersTooOld(): Promise<void> {
  const peers = { "adapters/mastra": "@mastra/core@0.24", "adapters/deepagents": "deepagents@0.0", testing: "msw@1" };
  const folder = await install("peers-too-old", await packedTarball(), Object.values(peers));
  assert.equal(await run(folder, [process.execPath, "local.js"]), "HELLO FILE_NOT_FOUND\n");
  for (const entry of Object.keys(peers)) {
    // Mastra 0.24 has no /workspace, and Node refuses an import of that before the check can run.
    const load = entry === "adapters/mastra" ? "require" : "import";
    const program = `(async () => ${load}("sandport/${entry}"))().catch((error) => console.log(error.message))`;
    assert.match(await run(folder, [process.execPath, "-e", program]), /or later, and this app has .* npm install /);
  }
  console.log(`Beside ${Object.values(peers).join(", ")}: it installs, and its entries for them say what they need`);
}

const outcomes = await Promise.allSettled([checkTarball(), checkGit(), checkOlderPeers(), checkPeersTooOld()]);
await rm(scratch, { recursive: true, force: true });
const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
if (failures.length > 0) throw new AggregateError(failures, "Some installs do not work.");
