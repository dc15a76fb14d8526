// Folder copies with each tar that the guest can meet, on a disk too small for a second copy.

import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, test } from "vitest";
import { archiveOf } from "../../packages/core/src/formats/archive.ts";
import { bareMachine, canStart, STATE } from "./bare-machine.ts";

const MiB = 1024 * 1024;
const PATIENT = { timeout: 60_000 };
const has = (program) => spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;

/** What each image has in its /tmp/bin. */
const IMAGES = [
  { needs: "tar", programs: "ln -s /usr/bin/* /tmp/bin" },
  { needs: "python3", programs: "ln -s /usr/bin/* /tmp/bin; rm /tmp/bin/tar; ln -sf $(command -v python3) /tmp/bin" },
  { needs: "busybox", programs: "busybox --install -s /tmp/bin" },
];

for (const { needs, programs } of IMAGES) {
  async function sandbox() {
    const machine = await bareMachine({ preamble: "PATH=/tmp/bin", replyBytes: MiB });
    // A link takes an inode.
    await machine.shell(`mkdir /tmp/bin; mount -t tmpfs tmpfs /tmp/bin; ${programs}`);
    await machine.shell("mount -o remount,size=32m /tmp");
    const box = await machine.provider.create();
    const sh = async (script) => (await box.run(script)).stdout;
    return { ...machine, files: box.files, sh };
  }

  describe.skipIf(!(canStart && has(needs)) && !process.env.CI)(`a folder copy (needs unshare and ${needs})`, () => {
    test("keeps holes, links and odd names, and needs no room for a tar", async ({ expect }) => {
      await using from = await sandbox();
      await using to = await sandbox();
      await from.sh(String.raw`mkdir -p d/empty; cd d; yes | head -c 18000000 >large; chmod 500 empty
        x=$(printf 'n\350'); echo 1 >$x; ln $x hard; ln -s $x soft; echo 2 >"$(printf 'a\\n\nb')"
        for at in 1 3 5 7 9 15; do printf x | dd of=holes bs=1M seek=$at; done`);
      const facts = "cd d; stat -c '%n %a %F' *; cat * | md5sum; readlink soft | md5sum";
      await to.files.extract(from.files.archive("d"), "d");
      expect(await to.sh(facts)).toBe(await from.sh(facts));
      await to.files.extract(from.files.archive("d", { exclude: ["large", "holes"] }), "d");
      expect(await to.sh(facts)).toBe(await from.sh(facts));
    });

    test("sends a file again that shrinks under tar, and loses none after it", async ({ expect, onTestFinished }) => {
      await using box = await sandbox();
      const host = mkdtempSync(join(tmpdir(), "sandport-"));
      onTestFinished(() => rmSync(host, { recursive: true }));
      await box.sh("mkdir d; head -c 12000000 /dev/urandom >'d/a: é'; echo kept >d/b");
      // tar waits for its reader, so it is still in the first file.
      const archive = box.files.archive("d");
      const reader = archive.getReader();
      const { value: first } = await reader.read();
      // It shrinks in one step, so that tar never finds it empty.
      await box.sh("echo short 1<>'d/a: é'; dd of='d/a: é' bs=1 seek=6 count=0");
      reader.releaseLock();
      execFileSync("tar", ["-xzf", "-", "-C", host], { input: Buffer.concat([first, await buffer(archive)]) });
      expect(["a: é", "b"].map((name) => readFileSync(join(host, name), "utf8").slice(0, 9))).toEqual([
        "short\n",
        "kept\n",
      ]);
    });

    test("names the true cause of a refusal, and leaves what was there", async ({ expect }) => {
      await using box = await sandbox();
      await box.sh("mkdir -p d/sub; echo old >d/a; echo old >d/sub/a; head -c 3000000 /dev/urandom >d/large");
      const large = { path: "z", mode: 0o644, size: 40 * MiB, content: Buffer.alloc(40 * MiB, 1) };
      const small = { path: "a", mode: 0o644, size: 3, content: Buffer.from("new") };
      await expect(box.files.extract(archiveOf([small, large]), "d")).rejects.toMatchObject({
        errno: "ENOSPC",
        effect: "none",
      });
      expect(await box.sh("ls -A d; cat d/a")).toBe("a\nlarge\nsub\nold\n");

      await box.shell("cd /tmp/work/d; mount --bind sub sub; mount -o remount,bind,ro sub");
      const host = mkdtempSync(join(tmpdir(), "sandport-"));
      await box.files.download("d/sub", join(host, "sub"));
      await expect(box.files.upload(host, "d").finally(() => rmSync(host, { recursive: true }))).rejects.toMatchObject({
        errno: "EROFS",
      });
      await expect(box.files.extract(archiveOf([small, { ...small, path: "sub/a" }]), "d")).rejects.toMatchObject({
        errno: "EROFS",
      });
      expect(await box.sh("cat d/a")).toBe("old\n");

      await box.sh("cat /dev/zero >filler");
      await expect(buffer(box.files.archive("d"))).rejects.toMatchObject({ errno: "ENOSPC" });
    });

    test("that is cancelled ends its tar, and drops its output", async ({ expect }) => {
      await using box = await sandbox();
      await box.sh("mkdir d; head -c 12000000 /dev/urandom >d/large");
      const archive = box.files.archive("d").getReader();
      await archive.read();
      const readers = () => box.shell("ls -l /proc/[0-9]*/fd | grep -c d/large");
      expect(await readers()).toBe("1\n");
      await archive.cancel();
      await expect.poll(readers, PATIENT).toBe("0\n");
      await expect
        .poll(async () => Number.parseInt(await box.shell(`du -sk ${STATE}/output`), 10), PATIENT)
        .toBeLessThan(100);
    });
  });
}

test.skipIf(!canStart && !process.env.CI)(
  "extract takes more than would fit twice (needs unshare)",
  async ({ expect }) => {
    await using machine = await bareMachine();
    await machine.shell("mount -o remount,size=16m /tmp");
    const { files } = await machine.provider.create();
    const entries = Array.from({ length: 16 }, (_, n) => ({
      path: `${n}`,
      mode: 0o644,
      size: MiB / 2,
      content: randomBytes(MiB / 2),
    }));
    await files.extract(archiveOf(entries), "d");
    expect(await files.list("d")).toMatchObject(entries.map(({ size }) => ({ size })));
  },
);
