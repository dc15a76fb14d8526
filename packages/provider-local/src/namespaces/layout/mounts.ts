import { realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { invalidInput } from "@sandport/core/internal";
import { type Bind, isWithin, type Layout, RUN_FOLDER, WORKDIR } from "./layout.ts";

const RESERVED = ["/proc", "/dev", RUN_FOLDER];

/**
 * Adds the caller's mounts. No bind may show `home`, where every sandbox's files and pipes are: one that contains it
 * has it covered with `emptyFolder`.
 */
export function withMounts(base: Layout, mounts: readonly Bind[], home: string, emptyFolder: string): Layout {
  const binds = [...base.binds, ...mounts.map((mount) => checked(mount, base, home))];
  const covers = binds
    .filter((bind) => isWithin(home, bind.hostPath))
    .map((bind) => ({ hostPath: emptyFolder, path: join(bind.path, relative(bind.hostPath, home)), readOnly: true }));
  // A folder is mounted before whatever lies within it. At one path, the later bind wins.
  const byPath = new Map([...binds, ...covers].map((bind) => [bind.path, bind]));
  const outsideOfMounts = <T>(entries: Readonly<Record<string, T>>): Record<string, T> =>
    Object.fromEntries(Object.entries(entries).filter(([path]) => !byPath.has(path)));
  return {
    binds: [...byPath.values()].sort((a, b) => a.path.length - b.path.length),
    links: outsideOfMounts(base.links),
    files: outsideOfMounts(base.files),
  };
}

function checked(mount: Bind, base: Layout, home: string): Bind {
  const hostPath = realpathSync.native(mount.hostPath);
  const path = posix.resolve(WORKDIR, mount.path);
  const needed = [
    ...RESERVED,
    "/tmp",
    "/var/tmp",
    ...Object.keys(base.links).filter((link) => !link.startsWith("/etc/")),
  ];
  const hidden = needed.find((own) => isWithin(own, path)) ?? RESERVED.find((own) => isWithin(path, own));
  if (hidden) throw invalidInput(`mounts: ${path} would hide ${hidden}, which the sandbox needs. Choose another path.`);
  const exposesState =
    hostPath === home || isWithin(hostPath, join(home, "namespaces")) || (!mount.readOnly && isWithin(home, hostPath));
  if (exposesState) {
    throw invalidInput(
      `mounts: ${hostPath} would give the sandbox the state of all sandboxes, in ${home}. ` +
        "Mount another folder, or move SANDPORT_HOME.",
    );
  }
  return { hostPath, path, readOnly: mount.readOnly };
}
