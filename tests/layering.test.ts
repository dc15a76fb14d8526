import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { filesUnder, ROOT } from "../scripts/repository.ts";

const sources = [...filesUnder("packages"), ...filesUnder("conformance")]
  .filter((path) => /\/src\/.*\.ts$/.test(path) && !/\.test(-d)?\.ts$/.test(path))
  .map((path) => {
    const text = readFileSync(join(ROOT, path), "utf8");
    const imports = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
    return { path, text, imports, folder: path.slice(0, path.indexOf("/src/")) };
  });

/** The imports, by files whose path matches, that `forbidden` picks out. */
function breaches(files, forbidden) {
  const matching = sources.filter(({ path }) => files.test(path));
  expect(matching).not.toEqual([]);
  return matching.flatMap((file) =>
    file.imports.filter((name) => forbidden(name, file)).map((name) => `${file.path} imports ${name}`),
  );
}

/** The files that one imports by a relative path, types included. */
const neighboursOf = ({ path, imports }) =>
  imports.filter((name) => name.startsWith(".")).map((name) => join(dirname(path), name));

/** Lowest first. Folders on one row do not import each other, and the files beside them are above all. */
const CORE_ROWS = [
  "api",
  "formats",
  "delivery",
  "driver",
  "generated",
  "guest",
  "commands files",
  "tunnels",
  "lifecycle",
  "handles",
];

test("no import in the core runs back up", () => {
  const folderOf = (path) => /^packages\/core\/src\/([^/]+)\//.exec(path)?.[1];
  const rowOf = (folder) => CORE_ROWS.findIndex((row) => row.split(" ").includes(folder));
  const runsUp = (name, { path }) => {
    const [from, to] = [folderOf(path), folderOf(join(dirname(path), name))];
    return name.startsWith(".") && from !== to && !(rowOf(to) >= 0 && rowOf(to) < rowOf(from));
  };
  expect(breaches(/^packages\/core\/src\/[^/]+\//, runsUp)).toEqual([]);
});

test("no files import each other in a circle", () => {
  const graph = new Map(sources.map((file) => [file.path, neighboursOf(file)]));
  const done = new Set();
  const circles = [];
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(" > "));
    if (trail.includes(path) || done.has(path)) return;
    for (const next of graph.get(path) ?? []) visit(next, [...trail, path]);
    done.add(path);
  };
  for (const path of graph.keys()) visit(path, []);
  expect(circles).toEqual([]);
});

test("only one file of the core asks about a driver's quirks", () => {
  const asking = sources.filter(
    ({ folder, text }) =>
      folder === "packages/core" && /\.(bootsOnCall|mayMakeTwins|snapshotRestartsWorkload)\b/.test(text),
  );
  expect(asking.map(({ path }) => path)).toEqual(["packages/core/src/lifecycle/quirks/adapt-driver.ts"]);
});

test("no package reaches into another by a relative path", () => {
  const leaves = (name, { path, folder }) =>
    name.startsWith(".") && !join(dirname(path), name).startsWith(`${folder}/`);
  expect(
    breaches(
      /./,
      (name, file) => leaves(name, file) && !/\/(package\.json|(scripts|tests\/support)\/\w+\.ts)$/.test(name),
    ),
  ).toEqual([]);
});

test("the core imports no other package of ours, and no backend's library", () => {
  expect(
    breaches(/^packages\/core\//, (name) => !/^(\.|node:|zod\/mini$|p-retry$|ignore$|tar(\/|$))/.test(name)),
  ).toEqual([]);
});

test("the core's code names no provider, but in the advice that its errors give", () => {
  const providerName = /\b(gcp|aws|docker|microsandbox|local:\w)/i;
  const printer = ts.createPrinter({ removeComments: true });
  const code = ({ path, text }) => printer.printFile(ts.createSourceFile(path, text, ts.ScriptTarget.Latest));
  const naming = sources.filter(
    (file) => file.folder === "packages/core" && providerName.test(file.text) && providerName.test(code(file)),
  );
  expect(naming.map(({ path }) => path)).toEqual(["packages/core/src/api/alternatives.ts"]);
});

test("a provider imports only the core and the agent", () => {
  expect(breaches(/^packages\/provider-/, (name) => /^@sandport\/(?!core|agent)/.test(name))).toEqual([]);
});

test("an emulator shares no code with the provider that it checks", () => {
  const forMoreThanTypes = (name, { text }) => !new RegExp(`^import type [^;]+"${name}";`, "m").test(text);
  const forbidden = (name, file) => /^@sandport\/provider-(gcp|aws)/.test(name) && forMoreThanTypes(name, file);
  expect(breaches(/^packages\/emulators\//, forbidden)).toEqual([]);
});

test("the conformance cases import no provider: only what runs them does", () => {
  expect(
    breaches(/^conformance\/src\/(?!runner|targets|chaos|owners)/, (name) => name.startsWith("@sandport/provider-")),
  ).toEqual([]);
});

test("only delivery imports p-retry", () => {
  expect(breaches(/^(?!packages\/core\/src\/delivery\/)/, (name) => name === "p-retry")).toEqual([]);
});

test("the CLI, the adapters and auto use only the core's public API", () => {
  expect(breaches(/^packages\/(cli|adapters|auto)\//, (name) => name.startsWith("@sandport/core/"))).toEqual([]);
});
