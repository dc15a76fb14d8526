import { mkdir, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import { type ArchiveEntry, archiveOf } from "@sandport/core/internal";
import { expect } from "vitest";
import { forging } from "../faults/forge.ts";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, toArray } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { archiveCases } from "./archives.ts";
import { KiB } from "./samples.ts";
import { file, HOSTILE, plantTree, treeOf } from "./trees.ts";

/** A download may refuse what it is sent, or leave it out. What counts is the host afterwards. */
async function tolerating(download: Promise<void>): Promise<void> {
  await download.catch((error: unknown) => expect(SandboxError.is(error), String(error)).toBe(true));
}

/** Lays an archive over the start of the next one that the guest sends, which must be longer. */
async function forgeArchive(t: Trial, entries: ArchiveEntry[]): Promise<void> {
  const forged = Buffer.concat(await toArray(archiveOf(entries))).toString("latin1");
  const swap = (reply: string): string => {
    // A tar's first header has its magic word at this offset.
    const start = reply.indexOf("ustar") - 257;
    return start < 0 ? reply : reply.slice(0, start) + forged + reply.slice(start + forged.length);
  };
  t.wire.mend();
  t.wire.inject("*", forging(swap), ALWAYS);
}

export const folderCases: readonly Case[] = [
  pin("F5", "a folder goes in and comes back with modes, symlinks, empty folders and odd names", async (t) => {
    const [box, source, back] = [await t.box(), await t.hostFolder(), await t.hostFolder()];
    await plantTree(source);
    const folder = `${t.unique()}/new/parents`;
    await box.files.upload(source, folder);
    expect(await sh(box, `cd ${folder}; [ -O run ] && [ -L link ] && ./link`)).toBe("ran\n");
    await box.files.download(folder, join(back, "new/parents"));
    expect(await treeOf(join(back, "new/parents"))).toEqual(await treeOf(source));
  }),
  pin("F5", "a single file is copied to the name given, with its mode", async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    await writeFile(join(host, "a"), "text", { mode: 0o700 });
    await box.files.upload(join(host, "a"), `${folder}/b`);
    await box.files.download(`${folder}/b`, join(host, "new/c"));
    expect(await treeOf(join(host, "new"))).toEqual({ c: "700 text" });
  }),
  pin("F5", "a folder is merged into one that exists", async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    await box.files.writeMany({ [`${folder}/inside`]: "1", [`${folder}/both`]: "old" });
    await writeFile(join(host, "both"), "new");
    await box.files.upload(host, folder);
    await writeFile(join(host, "outside"), "2");
    await box.files.download(folder, host);
    expect(await sh(box, `cat ${folder}/*`)).toBe("new1");
    expect((await readdir(host)).sort()).toEqual(["both", "inside", "outside"]);
  }),
  pin("F5", "filter leaves paths out both ways, and progress is reported", async (t) => {
    const [box, source, back, folder] = [await t.box(), await t.hostFolder(), await t.hostFolder(), t.unique()];
    await mkdir(join(source, "skip"));
    for (const name of ["a", "b", "skip/c"]) await writeFile(join(source, name), name);
    const progress: number[] = [];
    await box.files.upload(source, folder, {
      filter: (path) => path !== "skip",
      onProgress: ({ bytes }) => progress.push(bytes),
    });
    await box.files.download(folder, back, { filter: (path) => path !== "b" });
    expect([await sh(box, `ls ${folder}`), await readdir(back)]).toEqual(["a\nb\n", ["a"]]);
    expect(progress.at(-1)).toBeGreaterThan(0);
  }),
  pin("F5", "requests follow the bytes, not the number of files", async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    await box.files.writeMany(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${folder}/${n}`, `${n}`])));
    await box.files.download(folder, host);
    await box.files.upload(host, `${folder}/copy`);
    expect(t.wire.count("start stage read stat")).toBeLessThan(40);
    expect(await box.files.list(`${folder}/copy`)).toHaveLength(200);
  }),
  pin("F5", "uploading a missing host path is refused before any request", async (t) => {
    const [box, host] = [await t.box(), await t.hostFolder()];
    await failure(box.files.upload(join(host, "absent"), t.unique()), ["FILE_NOT_FOUND", "INVALID_INPUT"]);
    expect(t.wire.count("start stage")).toBe(0);
  }),

  pin("F6", "a link from one download does not lead a later one out of its target", { except: ["B4"] }, async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    const outside = join(host, "outside");
    await mkdir(outside);
    await writeFile(join(outside, "victim"), "safe");
    const before = await treeOf(outside);
    await sh(box, `mkdir ${folder}; cd ${folder}; ln -s ${outside} a; ln -s ../outside b; ln -s ../outside/victim c`);
    await tolerating(box.files.download(folder, join(host, "target")));
    await sh(
      box,
      `cd ${folder}; rm a b c; mkdir -m 777 a b; for f in a/victim b/victim b/new c; do echo evil >$f; done`,
    );
    await tolerating(box.files.download(folder, join(host, "target")));
    expect(await treeOf(outside)).toEqual(before);
  }),
  pin("F6", "a link that was in the target already is not followed out", { except: ["B4"] }, async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    await Promise.all(["outside", "target"].map((name) => mkdir(join(host, name))));
    await symlink("../outside", join(host, "target/a"));
    await symlink("../outside/new", join(host, "target/b"));
    await box.files.writeMany({ [`${folder}/a/file`]: "evil", [`${folder}/b`]: "evil" });
    await tolerating(box.files.download(folder, join(host, "target")));
    expect(await readdir(join(host, "outside"))).toEqual([]);
  }),
  ...Object.entries(HOSTILE).map(([what, archives]) =>
    pin("F6", `a forged archive with ${what} touches nothing outside`, { except: ["B4"] }, async (t) => {
      const [box, host, source] = [await t.box(), await t.hostFolder(), t.unique()];
      const outside = join(host, "around/outside");
      await mkdir(outside, { recursive: true, mode: 0o700 });
      await writeFile(join(outside, "victim"), "safe");
      const before = await treeOf(host);
      await box.files.write(`${source}/filler`, new Uint8Array(16 * KiB));
      for (const entries of archives("../outside", outside)) {
        const target = join(host, "around/target");
        await forgeArchive(t, [file("forged"), ...entries]);
        await tolerating(box.files.download(source, target));
        const received = await treeOf(target);
        expect(received, "the forgery arrived").toHaveProperty("forged");
        expect(Object.values(received).filter((entry) => entry.endsWith(" safe"))).toEqual([]);
        await rm(target, { recursive: true });
        expect(await treeOf(host)).toEqual(before);
      }
    }),
  ),
  pin("F6", "no pipe and no set-user-id bit reaches the host", { except: ["B4"] }, async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    await sh(box, `mkdir ${folder}; cd ${folder}; mkfifo pipe; printf x >program; chmod 4755 program`);
    await box.files.download(folder, host);
    expect(await treeOf(host)).toEqual({ program: "755 x" });
  }),
  ...archiveCases,
];
