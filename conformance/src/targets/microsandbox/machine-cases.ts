// Where microsandbox differs from a container. These run on the stand-in and on real microVMs.
import { chmod, mkdir, readdir, readFile, stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { type Case, pin } from "../../suite/case.ts";
import { sh } from "../../suite/checks.ts";

/** The files under a folder that another user of the host can read. */
async function openToOthers(path: string): Promise<string[]> {
  const stats = await stat(path);
  if (!stats.isDirectory()) return stats.mode & 0o044 ? [path] : [];
  const names = stats.mode & 0o011 ? await readdir(path) : [];
  return (await Promise.all(names.map((name) => openToOthers(join(path, name))))).flat();
}

export const machineCases: readonly Case[] = [
  pin("R12", "/dev/stdin, /dev/stdout, /dev/stderr and the hostname work after every kind of boot", async (t) => {
    const provider = t.provider();
    const source = await provider.create();
    const restored = await provider.create({ snapshot: await t.snapshot(source) });
    for (const box of [source, restored]) {
      const result = await box.run("cat /dev/stdin >/dev/stdout; echo err >/dev/stderr", { stdin: "in" });
      expect(result).toMatchObject({ exitCode: 0, stdout: "in", stderr: "err\n" });
      await sh(box, 'grep -w "$(uname -n)" /etc/hosts');
    }
  }),
  pin("P2", "a host path may lead through a symlink", async (t) => {
    const host = await t.hostFolder();
    await mkdir(join(host, "real/inner/found"), { recursive: true });
    await symlink("real", join(host, "link"));
    const box = await t.provider().create({ mounts: [{ hostPath: join(host, "link/inner"), path: "/mnt/a" }] });
    expect(await sh(box, "ls /mnt/a")).toBe("found\n");
  }),
  pin("P2", "what the guest writes to a mount has the same mode on the host", async (t) => {
    const hostPath = await t.hostFolder();
    await chmod(hostPath, 0o777);
    const box = await t.provider().create({ mounts: [{ hostPath, path: "/mnt/a", readOnly: false }] });
    await sh(box, "cd /mnt/a; echo x >file; mkdir folder");
    const modeOf = async (name: string): Promise<string> =>
      ((await stat(join(hostPath, name))).mode & 0o777).toString(8);
    expect([await modeOf("file"), await modeOf("folder")]).toEqual(["644", "755"]);
  }),
  pin("V4", "no other user of the host can read a machine's output, disk or snapshot", async (t) => {
    const store = process.env.MSB_HOME ?? expect.fail("MSB_HOME must be set.");
    const [box, secret] = [await t.provider().create(), t.unique("secret")];
    await sh(box, `echo ${secret}`);
    const log = await readFile(join(store, "sandboxes", `sandport-${box.id}`, "logs/exec.log"), "utf8");
    expect(log, "the output is logged").toContain(secret);
    await t.snapshot(box);
    for (const folder of ["sandboxes", "snapshots"]) expect(await openToOthers(join(store, folder))).toEqual([]);
  }),
];
