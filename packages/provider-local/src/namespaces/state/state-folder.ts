import { chmodSync, lstatSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SandboxError } from "@sandport/core";
import { errnoOf } from "./pipes.ts";

/** The runtime's part of SANDPORT_HOME. Only its owner can enter it, which is all that guards the sandboxes in it. */
export class StateFolder {
  readonly home: string;
  readonly #path: string;

  constructor(home: string) {
    this.home = home;
    this.#path = join(home, "namespaces");
  }

  path(kind: "sandboxes" | "names" | "snapshots", ...below: string[]): string {
    return join(this.#path, kind, ...below);
  }

  list(kind: "sandboxes" | "names" | "snapshots", ...below: string[]): string[] {
    try {
      return readdirSync(this.path(kind, ...below));
    } catch (error) {
      if (errnoOf(error) === "ENOENT") return [];
      throw error;
    }
  }

  /** The same for every spelling of the home, whether or not it has been made. */
  realHome(): string {
    return realPathOf(this.home);
  }

  /** Gives the same folder by its real path, as mounts need it. */
  make(): StateFolder {
    mkdirSync(this.#path, { recursive: true, mode: 0o700 });
    const found = lstatSync(this.#path);
    if (!found.isDirectory() || found.uid !== process.getuid?.()) {
      const message = `${this.#path} is not a folder of this user's own. Give each user a SANDPORT_HOME.`;
      throw new SandboxError("ACCESS_DENIED", message, { effect: "none" });
    }
    if (found.mode & 0o077) chmodSync(this.#path, 0o700);
    return new StateFolder(this.realHome());
  }
}

function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    return join(realPathOf(dirname(path)), basename(path));
  }
}
