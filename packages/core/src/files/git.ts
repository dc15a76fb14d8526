import { readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Ignore } from "ignore";
import { invalidInput } from "../api/parse-input.ts";
import { hostName } from "../formats/file-name.ts";

interface Scope {
  /** Where its .gitignore is: "", or a path that ends in a slash. */
  readonly folder: string;
  readonly rules: Ignore;
}

/** The .gitignore files that bear on one folder of an upload. Paths are relative to the upload's source. */
export class GitIgnores {
  readonly #root: string;
  readonly #newRules: () => Ignore;
  /** Deepest first. */
  readonly #scopes: readonly Scope[];

  private constructor(root: string, newRules: () => Ignore, scopes: readonly Scope[]) {
    this.#root = root;
    this.#newRules = newRules;
    this.#scopes = scopes;
  }

  static async above(root: string): Promise<GitIgnores> {
    const { default: ignore } = await import("ignore");
    return new GitIgnores(root, () => ignore({ ignorecase: false, allowRelativePaths: true }), []);
  }

  /** Those for a folder that is kept. Undefined for git's own, where a rule such as `logs` would break the repository. */
  within(folder: string): GitIgnores | undefined {
    if (/(^|\/)\.git\/$/.test(folder)) return undefined;
    const scopes = this.#scopes.map((scope) => {
      const path = folder.slice(scope.folder.length);
      if (!scope.rules.ignores(path)) return scope;
      // A deeper file has brought the folder back, so this one must no longer ignore all that is in it.
      const exception = `!/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
      return { ...scope, rules: this.#newRules().add(scope.rules).add(exception) };
    });
    const text = readRules(join(this.#root, folder, ".gitignore"));
    if (text) scopes.unshift({ folder, rules: this.#newRules().add(text) });
    return new GitIgnores(this.#root, this.#newRules, scopes);
  }

  /** A folder's path ends in a slash. */
  ignores(path: string): boolean {
    if (/(^|\/)\.git\/?$/.test(path)) return false;
    for (const { folder, rules } of this.#scopes) {
      const { ignored, unignored } = rules.test(path.slice(folder.length));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}

function readRules(file: string): string | undefined {
  if (!statSync(hostName(file), { throwIfNoEntry: false })?.isFile()) return undefined;
  const text = readFileSync(hostName(file), "utf8");
  // PowerShell's `>` writes UTF-16. To pass over such a file, as git does, would upload the secrets that it names.
  if (text.includes("\0") || (!text.includes("\n") && /\r./.test(text))) {
    const remedy = "Save it as UTF-8, with lines that end in LF or CRLF.";
    throw invalidInput(`git cannot read ${JSON.stringify(file)}, and so ignores nothing by it. ${remedy}`);
  }
  return text;
}

/** For a `.git` that is a file: a warning if the repository that it points to is not in the copy. */
export function strayRepositoryWarning(root: string, path: string): string | undefined {
  const [, target] = /^gitdir: (.+?)\r?$/m.exec(readFileSync(hostName(join(root, path)), "utf8")) ?? [];
  if (!target) return undefined;
  if (!isAbsolute(target) && relative(root, join(root, dirname(path), target)).split(sep)[0] !== "..") return undefined;
  return (
    `${JSON.stringify(join(root, dirname(path)))} is a git worktree or submodule: its .git is a file that points to ` +
    `${JSON.stringify(target)}, which the copy cannot reach, so git will not work there. ` +
    'Upload a full clone, or pass exclude: [".git"].'
  );
}
