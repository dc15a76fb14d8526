import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { exclusions } from "./exclusions.ts";
import { sourceEntries } from "./source-folder.ts";

function folderOf(files) {
  const root = mkdtempSync(join(tmpdir(), "sandport-source-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

async function uploaded(root, options = {}) {
  const warnings = [];
  const entries = await sourceEntries(root, options, (_, message) => warnings.push(message));
  return { entries, warnings, files: entries.filter(({ type }) => !type).map(({ path }) => path) };
}

test("gitignore keeps the files that git would add", async () => {
  const names = [".env", "a.log", "keep.log", "A.LOG", "top", "sub/top", "build/x", "sub/build/x", "sub/build/x.log"];
  const more = ["sub/b.log", "sub/own", "own", "other/build", "#hash", "...", "space ", "a/deep/er/z", "é"];
  const root = folderOf({
    ...Object.fromEntries([...names, ...more].map((name) => [name, ""])),
    ".gitignore": "\ufeff.env\r\n# note\r\n*.log\n!keep.log\n/top  \nbuild/\n\\#hash\nspace\\ \na/**/z\né",
    "sub/.gitignore": "!build/\n!b.log\nown\n",
  });
  const { files } = await uploaded(root, { gitignore: true });
  const env = { PATH: process.env.PATH };
  execFileSync("git", ["init", "-q", root], { env });
  const added = execFileSync("git", ["-C", root, "ls-files", "-zo", "--exclude-standard"], { env, encoding: "utf8" });
  expect(files.sort()).toEqual(added.split("\0").slice(0, -1).sort());
  expect(files).toContain("sub/build/x");
});

test("no rule reaches into .git", async () => {
  const root = folderOf({ ".gitignore": "logs\n.*\n", ".git/logs/HEAD": "", "logs/a": "" });
  expect((await uploaded(root, { gitignore: true })).files).toEqual([".git/logs/HEAD"]);
});

test.each([
  ["in UTF-16", Buffer.from("\ufeff.env\r\n", "utf16le")],
  ["with only CR between its lines", ".env\r*.log\r"],
])("a .gitignore %s is refused", async (_, rules) => {
  const root = folderOf({ ".gitignore": rules, ".env": "" });
  await expect(uploaded(root, { gitignore: true })).rejects.toThrow("Save it as UTF-8");
});

test("a .git file gives a warning only if its repository is left behind", async () => {
  const root = folderOf({ "lib/.git": "gitdir: ../.git/modules/lib\n", "tree/.git": "gitdir: /else/where\r\n" });
  expect((await uploaded(root)).warnings).toEqual([expect.stringContaining('"/else/where"')]);
  expect((await uploaded(join(root, "lib"))).warnings).toEqual([expect.stringContaining("worktree or submodule")]);
  expect((await uploaded(root, { exclude: [".git"] })).warnings).toEqual([]);
});

test("the modes that Windows gives become usable ones", async () => {
  const root = folderOf({ "a/file": "" });
  chmodSync(join(root, "a/file"), 0o666);
  mkdirSync(join(root, "b"), 0o444);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  const { entries } = await uploaded(root).finally(() => platform.mockRestore());
  expect(entries.map(({ mode }) => mode)).toEqual([0o755, 0o644, 0o755]);
});

test("an exclusion in another tool's spelling is understood, or refused", () => {
  expect(exclusions.parse(["a/", "**/b", "c/**", "./d", "e//f/"])).toEqual(["a", "b", "./c/*", "./d", "./e/f"]);
  for (const pattern of ["", ".", "./", "/abs", "../up", "a/**/b"])
    expect(exclusions.safeParse([pattern]).success, pattern).toBe(false);
});
