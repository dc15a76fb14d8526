import { existsSync, mkdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Refusal } from "../refusal.ts";

const LONGEST_PATH = 4096;

/** The folder under which every path of the protocol resolves, absolute ones too. */
export class Root {
  readonly path: string;

  constructor(path: string) {
    mkdirSync(path, { recursive: true });
    this.path = realpathSync(path);
  }

  /** The real path, whether or not anything is there yet. */
  resolve(path: string): string {
    if (path.length > LONGEST_PATH) throw new Refusal("PATH_REFUSED", `A path is at most ${LONGEST_PATH} bytes.`);
    if (path.split("/").includes("..")) throw new Refusal("PATH_REFUSED", `A path must not contain "..": ${path}`);
    const real = followLinks(join(this.path, path));
    if (relative(this.path, real).split("/")[0] === "..") {
      throw new Refusal("PATH_REFUSED", `A symlink leads out of ${this.path}: ${path}`);
    }
    return real;
  }

  existing(path: string): string {
    const real = this.resolve(path);
    if (!existsSync(real)) throw new Refusal("PATH_NOT_FOUND", `No such file in the sandbox: ${path}`);
    return real;
  }

  folder(path: string): string {
    // A command may have removed the root, and every later one starts there.
    mkdirSync(this.path, { recursive: true });
    const real = this.existing(path);
    if (!statSync(real).isDirectory()) throw new Refusal("PATH_REFUSED", `ENOTDIR: not a directory: ${path}`);
    return real;
  }
}

/** Like realpath, but through a dangling link and past the last part that exists. */
function followLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  const parent = followLinks(dirname(path));
  const entry = join(parent, basename(path));
  const target = linkTarget(entry);
  return target === undefined ? entry : followLinks(resolve(parent, target));
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
