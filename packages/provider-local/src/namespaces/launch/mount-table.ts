import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { type Bind, isWithin } from "../layout/layout.ts";
import { DEVICES } from "./devices.ts";

interface HostMount {
  readonly path: string;
  readonly options: readonly string[];
}

/** Lines for `mount --all --fstab`, which makes any number of mounts in one process. */
export class MountTable {
  readonly #root: string;
  readonly #hostMounts = readHostMounts();
  readonly #lines: string[] = [];

  constructor(root: string) {
    this.#root = root;
  }

  add(source: string, path: string, type: string, options: readonly string[]): void {
    this.#lines.push(`${encode(source)} ${encode(join(this.#root, path))} ${type} ${options.join(",")} 0 0\n`);
  }

  /** "ro" reaches only the top of a tree of mounts, so each one below it is covered with a copy of its own. */
  bind({ hostPath, path, readOnly }: Bind): void {
    const below = this.#hostMounts.map((mount) => mount.path).filter((point) => isWithin(point, hostPath));
    for (const source of new Set([hostPath, ...(readOnly ? below.sort() : [])])) {
      const options = ["rbind", "nosuid", "nodev", ...(readOnly ? ["ro"] : []), ...this.#locked(source)];
      this.add(source, join(path, relative(hostPath, source)), "none", options);
    }
  }

  /** A device on a read-only mount still works, but a root caller's sandbox, as its owner, cannot change its mode. */
  bindDevices(): void {
    for (const device of DEVICES) this.add(device, device, "none", ["bind", "ro", "nosuid", ...this.#locked(device)]);
  }

  write(path: string): void {
    writeFileSync(path, this.#lines.join(""));
  }

  /** The kernel refuses a remount that would lift one of the host's restrictions. */
  #locked(hostPath: string): string[] {
    const holders = this.#hostMounts.filter((mount) => isWithin(hostPath, mount.path));
    const holder = holders.sort((a, b) => a.path.length - b.path.length).at(-1);
    return holder?.options.filter((option) => option === "noexec" || option === "ro") ?? [];
  }
}

function readHostMounts(): HostMount[] {
  const lines = readFileSync("/proc/self/mountinfo", "utf8").trimEnd().split("\n");
  return lines.map((line) => {
    const [, , , , path = "", options = ""] = line.split(" ");
    return { path: decode(path), options: options.split(",") };
  });
}

function encode(field: string): string {
  return field.replace(/[ \t\r\n\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

function decode(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
}
