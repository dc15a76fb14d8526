import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { publint } from "publint";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { filesUnder, ROOT } from "../../scripts/repository.ts";
import { packedInstall, packedTarball } from "../support/packed.ts";
import published from "./published-names.json" with { type: "json" };

const run = promisify(execFile);
const apps = {};
const entries = Object.keys(published);
const inPackage = (...path) => join(apps.bare.folder, "node_modules/sandport", ...path);
const node = async (app, ...words) => (await run(process.execPath, words, { cwd: app.folder })).stdout;

beforeAll(async () => {
  apps.bare = await packedInstall({ peers: false });
  apps.full = await packedInstall();
}, 600_000);
afterAll(() => Promise.all(Object.values(apps).map((app) => app[Symbol.asyncDispose]())));

describe.concurrent("the packed package", () => {
  test("has an entry for each file in entries/, and no other", () => {
    const fromFiles = filesUnder("entries").map((path) => path.replace(/^entries(\/index)?(.*)\.ts$/, "sandport$2"));
    const exported = Object.keys(manifest.exports).map((path) => path.replace(".", "sandport"));
    expect(fromFiles.sort()).toEqual(entries.toSorted());
    expect(exported.sort()).toEqual([...entries, "sandport/package.json"].sort());
  });

  // Whatever is published has to be kept, so a new name is a decision: add it to published-names.json.
  test.each(entries)("declares exactly the listed names in %s", async (entry) => {
    const declarations = await readFile(
      inPackage("dist", `${entry.slice("sandport/".length) || "index"}.d.ts`),
      "utf8",
    );
    const [, list] = /^export \{(.*)\};?$/m.exec(declarations);
    const names = list.split(",").map((item) => item.trim().split(" ").at(-1));
    expect(names.sort()).toEqual([...published[entry].values, ...published[entry].types].sort());
  });

  test.each([
    ["import", "await import(entry)"],
    ["require", "require(entry)"],
  ])("gives the listed values to %s", async (how, load) => {
    // vitest, which sandport/conformance needs, refuses to be required.
    const loadable = entries.filter((entry) => how === "import" || entry !== "sandport/conformance");
    const program = `(async () => {
      const values = {};
      for (const entry of ${JSON.stringify(loadable)}) values[entry] = Object.keys(${load}).sort();
      console.log(JSON.stringify(values));
    })()`;
    const expected = Object.fromEntries(loadable.map((entry) => [entry, published[entry].values.toSorted()]));
    expect(JSON.parse(await node(apps.full, "-e", program))).toEqual(expected);
  });

  test("loads no library until a request needs one, and works where require cannot load ESM", async () => {
    const program = `
      for (const entry of ["", "/local", "/gcp", "/aws", "/auto", "/driver", "/testing"]) require("sandport" + entry);
      require("sandport/kubernetes").kubernetes();
      require("sandport/local").local();
      require("sandport/gcp").gcp({ endpoint: "http://127.0.0.1:9" });
      require("sandport/aws").aws({ endpoint: "http://127.0.0.1:9", region: "us-east-1" });
      console.log(Object.keys(require.cache).filter((path) => !path.includes("/node_modules/sandport/dist/")));`;
    expect(await node(apps.bare, "--no-experimental-require-module", "-e", program)).toBe("[]\n");
  });

  test.each([
    ["gcp", "aws"],
    ["aws", "gcp"],
    ["kubernetes", "aws"],
  ])("loads %s alone when selectProvider chooses it", async (chosen, other) => {
    const program = `
      require("sandport/auto").selectProvider({ name: "${chosen}" }).then(() => {
        const text = Object.keys(require.cache).map((path) => require("fs").readFileSync(path, "utf8")).join();
        console.log(["provider-${chosen}/", "provider-${other}/", "provider-local/"].map((mark) => text.includes(mark)));
      });`;
    expect(await node(apps.bare, "-e", program)).toBe("[ true, false, false ]\n");
  });

  test("carries its licence and those of the libraries inside it", async () => {
    expect(await readdir(inPackage())).toContain("LICENSE");
    const notices = await readFile(inPackage("dist/THIRD-PARTY-NOTICES.md"), "utf8");
    expect(notices).toMatch(/## zod\s+MIT License[\s\S]+## p-retry\s+MIT License/);
  });

  test("passes publint", async () => {
    const { messages } = await publint({ pkgDir: inPackage(), pack: false, strict: true, level: "warning" });
    expect(messages).toEqual([]);
  });

  test("passes attw", async () => {
    const attw = run(join(ROOT, "node_modules/.bin/attw"), [await packedTarball(), "--no-definitely-typed"]);
    expect((await attw.catch((failure) => failure)).stdout).toContain("No problems found");
  });
});
