// An image's USER and WORKDIR, and folders that belong to another user.
import { execFileSync } from "node:child_process";
import { chmod, readdir } from "node:fs/promises";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { sh } from "../../suite/checks.ts";
import { type DockerBackend, deriveImage } from "./backend.ts";

const GIT = "sandport-test/git";

export const userCases = [
  pin<DockerBackend>("R3", "a new shell opens after the image's WORKDIR was removed", async (t) => {
    const box = await t.provider().create({ image: await deriveImage(t, "WORKDIR /data") });
    await sh(box, 'rm -rf "$PWD"');
    expect(await sh(t.provider().connect(box.ref), "touch note && pwd")).toBe("/data\n");
  }),

  pin<DockerBackend>("R3", "an image with no /var/tmp gets one that any user can write", async (t) => {
    const boxes = [await t.box(), await t.provider().create({ image: await deriveImage(t, "USER user") })];
    for (const box of boxes) expect(await sh(box, "stat -c %a /var/tmp")).toBe("1777\n");
  }),

  pin<DockerBackend>("R13", "a WORKDIR that the image's user cannot write is named in a warning", async (t) => {
    const warnings = () => t.events.filter(({ type, message }) => type === "warning" && message?.includes("WORKDIR"));
    await t.provider().create({ image: await deriveImage(t, "USER user\nWORKDIR /home/user") });
    expect(warnings()).toEqual([]);
    const { id } = await t.provider().create({ image: await deriveImage(t, "USER user\nWORKDIR /data") });
    expect(warnings()).toMatchObject([{ sandboxId: id, message: expect.stringMatching(/is \/data, .*"user"/) }]);
  }),

  pin<DockerBackend>("R12", "git works in a mounted repository that another user owns", async (t) => {
    const hostPath = await t.hostFolder();
    execFileSync("git", ["init", "--quiet", "--initial-branch=trunk", hostPath]);
    await chmod(hostPath, 0o755);
    const image = await deriveImage(t, "USER user", ":", GIT);
    const box = await t.provider().create({ image, mounts: [{ hostPath, path: "/repo" }] });
    expect(await sh(box, "git -C /repo status --short --branch")).toBe("## No commits yet on trunk\n");
  }),

  pin<DockerBackend>("R12", "git's setting is never written into a mounted folder", async (t) => {
    const hostPath = await t.hostFolder();
    await t.provider().create({ mounts: [{ hostPath, path: "/etc", readOnly: false }] });
    expect(await readdir(hostPath)).not.toContain("gitconfig");
  }),
];
