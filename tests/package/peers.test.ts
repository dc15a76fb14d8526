import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { OLDEST_PEERS } from "../../scripts/build/peer-checks.ts";
import { packedInstall } from "../support/packed.ts";

const apps = [];

// scripts/check-install.ts does this with real packages.
beforeAll(async () => {
  apps.push(await packedInstall({ peers: false }));
  for (const name of Object.keys(manifest.peerDependenciesMeta)) {
    const folder = join(apps[0].folder, "node_modules", name);
    await mkdir(folder, { recursive: true });
    const exports = { ".": "./empty.mjs", "./*": "./empty.mjs" };
    await writeFile(join(folder, "package.json"), JSON.stringify({ name, version: "0.9.0", exports }));
    await writeFile(join(folder, "empty.mjs"), "");
  }
}, 600_000);
afterAll(() => apps[0]?.[Symbol.asyncDispose]());

// npm resolves a listed peer's own peers, even if it is optional and absent, and so would refuse an app that has zod 3.
// It ignores one that is only in peerDependenciesMeta, which pnpm and Yarn take for an optional peer of any version.
test("no peer can block an install", () => {
  expect(manifest).not.toHaveProperty("peerDependencies");
  for (const settings of Object.values(manifest.peerDependenciesMeta)) expect(settings).toEqual({ optional: true });
});

test("an app can share each dependency with us", () => {
  expect(Object.entries(manifest.dependencies).filter(([, range]) => !range.startsWith("^"))).toEqual([]);
});

const loads = Object.keys(OLDEST_PEERS).flatMap((entry) => ["import", "require"].map((how) => [how, entry]));

test.concurrent.each(loads)("%s of %s says that its peer is too old, and what to install", async (how, entry) => {
  const program = `(async () => ${how}("sandport/${entry}"))().catch((error) => console.log(error.code, error.message))`;
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", program], { cwd: apps[0].folder });
  const [[name, needed]] = Object.entries(OLDEST_PEERS[entry]);
  expect(stdout).toBe(
    `UNSUPPORTED sandport/${entry} needs ${name} ${needed} or later, and this app has 0.9.0. Upgrade it: npm install ${name}@^${needed}\n`,
  );
});

// Node refuses a top-level await before it runs anything, so reaching the check shows that there is none.
test.concurrent.each(Object.keys(OLDEST_PEERS))("an ES module that imports %s can be required", async (entry) => {
  const file = join(apps[0].folder, `uses-${basename(entry)}.mjs`);
  await writeFile(file, `import "sandport/${entry}";`);
  const program = "try { require(process.argv[1]) } catch (error) { console.log(error.code) }";
  const { stdout } = await promisify(execFile)(process.execPath, ["-e", program, file]);
  expect(stdout).toBe("UNSUPPORTED\n");
});

test.for([[["module"]], [[]]])("an adapter bundles as CommonJS with the conditions %j", async ([conditions]) => {
  const stdin = { contents: 'export * from "sandport/adapters/mastra";', resolveDir: apps[0].folder };
  const settings = { bundle: true, write: false, platform: "node", format: "cjs", external: ["@mastra/core"] };
  const { outputFiles } = await build({ ...settings, conditions, stdin });
  expect(outputFiles[0].text).toContain("function mastraWorkspace(");
  // The check needs import.meta.url, which such a bundle lacks.
  expect(outputFiles[0].text).not.toContain("checkPeers");
});
