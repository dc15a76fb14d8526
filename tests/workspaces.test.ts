// nx takes its graph from each workspace's package.json, so `affected` is only as right as they are.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import ts from "typescript";
import { expect, test } from "vitest";
import { filesUnder, ROOT } from "../scripts/repository.ts";

const folders = [...readdirSync(join(ROOT, "packages")).map((name) => `packages/${name}`), "conformance"];
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const manifestOf = (folder) => JSON.parse(read(`${folder}/package.json`));
const everyProject = ["sandport", ...folders.map((folder) => manifestOf(folder).name)];

function workspacesImportedBy(paths) {
  const imports = paths.flatMap((path) => ts.preProcessFile(read(path)).importedFiles);
  return new Set(imports.flatMap(({ fileName }) => /^@sandport\/[\w-]+/.exec(fileName) ?? []));
}

test.each(folders)("%s declares the workspaces that it imports (after a change, run npm install)", (folder) => {
  const { name, dependencies, devDependencies, scripts } = manifestOf(folder);
  const imported = workspacesImportedBy(filesUnder(folder).filter((path) => path.endsWith(".ts")));
  imported.delete(name);
  expect(Object.keys({ ...dependencies, ...devDependencies }).sort()).toEqual([...imported].sort());
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(["lint", "typecheck", "test"]));
});

async function affectedBy(file) {
  const words = ["show", "projects", "--affected", `--files=${file}`, "--json"];
  const { stdout } = await promisify(execFile)(join(ROOT, "node_modules/.bin/nx"), words, { cwd: ROOT });
  return JSON.parse(stdout).sort();
}

test.each([
  ["packages/core/src/index.ts", everyProject.filter((name) => name !== "@sandport/agent")],
  ["packages/adapters/src/mcp/index.ts", ["@sandport/adapters", "@sandport/cli", "sandport"]],
  ["docs/contract.md", ["@sandport/conformance", "sandport"]],
  ["examples/quickstart.ts", ["sandport"]],
  ["tsconfig.base.json", everyProject],
])("a change to %s affects what it should", async (file, projects) => {
  expect(await affectedBy(file)).toEqual(projects.toSorted());
});
