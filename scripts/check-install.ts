// Installs sandport outside the checkout as users do, from the tarball and from a git URL (which takes HEAD, so commit
// first), and uses it. It needs the npm registry, which is why it is not part of `npm test`.
// Arguments: more Node programs to try the tarball on.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { transform } from "esbuild";
import { packedTarball } from "../tests/support/packed.ts";
import { ROOT } from "./repository.ts";

const scratch = await mkdtemp(join(tmpdir(), "sandport-install-"));

async function run(folder: string, [program = "", ...words]: string[], node = process.execPath): Promise<string> {
  // Under `npm run`, npm's own variables would point the inner npm back at the checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [dirname(node), process.env.PATH].join(delimiter),
    SANDPORT_HOME: join(scratch, "home"),
    SANDPORT_PROVIDER: "",
  };
  const running = promisify(execFile)(program, words, { cwd: folder, env });
  running.child.stdin?.end();
  return (await running).stdout;
}

async function install(name: string, source: string): Promise<string> {
  const folder = join(scratch, name);
  await cp(join(ROOT, "tests/package/apps"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), '{ "type": "module" }\n');
  await run(folder, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source]);
  const asCommonJs = async (file: string): Promise<void> => {
    const { code } = await transform(await readFile(join(folder, file), "utf8"), { format: "cjs" });
    await writeFile(join(folder, "required", file), code);
  };
  await mkdir(join(folder, "required"));
  await writeFile(join(folder, "required/package.json"), '{ "type": "commonjs" }\n');
  await Promise.all(["local.js", "exercise.js"].map(asCommonJs));
  await writeReadmeApp(folder);
  return folder;
}

async function writeReadmeApp(folder: string): Promise<void> {
  const [, block] = /```ts\n([\s\S]*?)```/.exec(await readFile(join(ROOT, "README.md"), "utf8")) ?? [];
  assert.ok(block, "The README has no TypeScript block.");
  await writeFile(join(folder, "readme.js"), (await transform(block, { loader: "ts", target: "node20" })).code);
  await cp(join(ROOT, "examples"), join(folder, "examples"), { recursive: true });
}

async function use(name: string, folder: string, node: string): Promise<void> {
  assert.equal(await run(folder, ["npx", "--no", "sandport", "run", "--", "echo", "hi"], node), "hi\n");
  assert.equal(await run(folder, [node, "local.js"], node), "HELLO FILE_NOT_FOUND\n");
  assert.equal(await run(folder, [node, "required/local.js"], node), "HELLO FILE_NOT_FOUND\n");
  await run(folder, [node, "readme.js"], node);
  const version = (await run(folder, [node, "--version"])).trim();
  console.log(`${name}, Node ${version}: npx sandport, import, require and the README's code work`);
}

async function checkTarball(): Promise<void> {
  const folder = await install("tarball", await packedTarball());
  for (const node of [process.execPath, ...process.argv.slice(2)]) await use("tarball", folder, node);
}

async function checkGit(): Promise<void> {
  await use("git URL", await install("git", `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`), process.execPath);
}

const outcomes = await Promise.allSettled([checkTarball(), checkGit()]);
await rm(scratch, { recursive: true, force: true });
for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
