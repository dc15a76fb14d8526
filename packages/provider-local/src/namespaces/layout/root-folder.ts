import { lstatSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { invalidInput } from "@sandport/core/internal";
import { type Bind, isWithin, type Layout } from "./layout.ts";

/** Writes the folder that becomes the sandbox's read-only root: links, small files and a place for every mount. */
export function writeRootFolder(root: string, layout: Layout): void {
  const made = new Set<string>();
  const folder = (path: string): void => {
    if (!made.has(path)) mkdirSync(join(root, path), { recursive: true });
    made.add(path);
  };
  const placed = (path: string): string => {
    folder(dirname(path));
    return join(root, path);
  };
  folder("/proc");
  folder("/dev");
  for (const [path, target] of Object.entries(layout.links)) symlinkSync(target, placed(path));
  for (const [path, content] of Object.entries(layout.files)) writeFileSync(placed(path), content);
  layout.binds.forEach((bind, index) => {
    const outer = layout.binds.slice(0, index).findLast((other) => isWithin(bind.path, other.path));
    makeMountPoint(bind, outer ?? { hostPath: root, path: "/", readOnly: false });
  });
}

/** Follows no link: one in a restored snapshot or a writable mount was made by a sandbox, and may lead anywhere. */
function makeMountPoint(bind: Bind, outer: Bind): void {
  const refuse = (reason: string): Error =>
    invalidInput(`mounts: nothing can be mounted at ${bind.path}, because ${reason}. Choose another path.`);
  const steps = relative(outer.path, bind.path).split("/");
  const mountsFolder = statSync(bind.hostPath).isDirectory();
  for (let depth = 1; depth <= steps.length; depth++) {
    const step = steps.slice(0, depth).join("/");
    const [hostPath, path] = [join(outer.hostPath, step), join(outer.path, step)];
    const needsFolder = depth < steps.length || mountsFolder;
    const found = lstatSync(hostPath, { throwIfNoEntry: false });
    if (found?.isSymbolicLink()) throw refuse(`${path} is a symbolic link`);
    if (found && found.isDirectory() !== needsFolder) throw refuse(`${path} is ${needsFolder ? "no" : "a"} folder`);
    if (found) continue;
    if (outer.readOnly) throw refuse(`${outer.path} is read-only and ${path} does not exist`);
    if (needsFolder) mkdirSync(hostPath);
    else writeFileSync(hostPath, "", { flag: "wx" });
  }
}
