import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { type ArchiveEntry, archiveOf } from "@sandport/core/internal";
import { expect } from "vitest";
import { ALWAYS } from "../faults/wire.ts";
import { type Case, type CaseOptions, pin } from "../suite/case.ts";
import { failure, sh, toArray } from "../suite/checks.ts";
import { KiB, MiB } from "./samples.ts";
import { directory, file, HOSTILE, plantTree, treeOf } from "./trees.ts";

const SHELL_GUEST: CaseOptions = { except: ["B"] };

const bytesOf = async (stream: AsyncIterable<Uint8Array>): Promise<Buffer> => Buffer.concat(await toArray(stream));
const tarOf = (...entries: ArchiveEntry[]): Promise<Buffer> => bytesOf(archiveOf(entries));

const PROJECT = ["a.log", "[x]", "é.c", "dist/out", "src/dist/kept", "src/b.log", "src/x.c", "src/deep/y.c", "x"];
const EXCLUDE = ["*.log", "./dist", "src/*.c", "[x]", "?.c/", "node_modules"];
const KEPT = ["src", "src/deep", "src/dist", "src/dist/kept", "x"];

export const archiveCases: readonly Case[] = [
  pin("E4", "archive into extract keeps all that a folder copy keeps, and so does tar", SHELL_GUEST, async (t) => {
    const [box, other, folder, copy] = [await t.box(), await t.box(), t.unique(), `${t.unique()}/new/parents`];
    const [source, back, untarred] = [await t.hostFolder(), await t.hostFolder(), await t.hostFolder()];
    await plantTree(source);
    await box.files.upload(source, folder);
    await other.files.extract(box.files.archive(folder), copy);
    await other.files.download(copy, back);
    execFileSync("tar", ["-xzpf", "-", "-C", untarred], { input: await bytesOf(box.files.archive(folder)) });
    expect([await treeOf(back), await treeOf(untarred)]).toEqual([await treeOf(source), await treeOf(source)]);
  }),
  pin("E4", "extract merges, replaces a link without following it, and leaves no draft", SHELL_GUEST, async (t) => {
    const [box, d] = [await t.box(), t.unique()];
    await sh(box, `mkdir -p ${d}/out ${d}/to/both; cd ${d}/to; echo old >both/a; : >both/kept; ln -s ../out link`);
    const locked = { ...directory("locked"), mode: 0o555, mtime: new Date(1e12) };
    await box.files.extract(await tarOf(file("both/a"), file("link/b"), locked, file("locked/c")), `${d}/to`);
    expect(await sh(box, `cd ${d}/to; ls -A . ../out both; cat both/a link/b locked/c; stat -c ' %a %Y' locked`)).toBe(
      ".:\nboth\nlink\nlocked\n\n../out:\n\nboth:\na\nkept\nevilevilevil 555 1000000000\n",
    );
    await sh(box, `chmod 755 ${d}/to/locked`);
  }),
  pin("E4", "an archive that is cut short, damaged or in the way changes nothing", SHELL_GUEST, async (t) => {
    const [box, d] = [await t.box(), t.unique()];
    await box.files.writeMany({ [`${d}/a`]: "old", [`${d}/z/kept`]: "" });
    const whole = await tarOf(file("a"), { ...file("large"), size: 2 * MiB, content: new Uint8Array(2 * MiB) });
    const zipped = gzipSync(whole);
    const damaged = Buffer.concat([zipped.subarray(0, -8), Buffer.alloc(8)]);
    for (const [archive, problem] of [
      [whole.subarray(0, -1024), "cut short"],
      [zipped.subarray(0, zipped.length >> 1), "cut short"],
      [damaged, "gzip is damaged"],
      [Buffer.from("<html>".repeat(100)), "not a tar"],
      [Buffer.of(), "empty"],
    ] as const) {
      const { message } = await failure(box.files.extract(archive, d), "INVALID_INPUT", { effect: "none" });
      expect(message).toContain(problem);
    }
    await failure(box.files.extract(whole.subarray(0, 600), `${d}/new/folder`), "INVALID_INPUT");
    await failure(box.files.extract(await tarOf(file("a"), file("z")), d), "GUEST_REFUSED", { errno: "EISDIR" });
    expect(await sh(box, `cd ${d}; ls -A; cat a`)).toBe("a\nz\nold");
  }),
  ...Object.entries(HOSTILE).map(([what, archives]) =>
    pin("E4", `an archive with ${what} writes nothing outside its folder`, SHELL_GUEST, async (t) => {
      const [box, d] = [await t.box(), t.unique()];
      await box.files.write(`${d}/outside/victim`, "safe");
      for (const entries of archives("../outside", `${box.workdir}/${d}/outside`)) {
        const extracting = box.files.extract(await tarOf(...entries), `${d}/target`);
        // A file may take the place of a symlink of its own name.
        const replacesLink = entries[0]?.type === "SymbolicLink" && entries[1]?.path === "a" && !entries[1].type;
        await (replacesLink ? extracting : failure(extracting, "INVALID_INPUT"));
      }
      expect(await sh(box, `cd ${d}/outside; ls -A; cat victim`)).toBe("victim\nsafe");
    }),
  ),
  pin("R11", "a folder that was archived on Windows can be entered", SHELL_GUEST, async (t) => {
    const [box, d] = [await t.box(), t.unique()];
    const folders = ["./", "./sub/"].map((path) => ({ ...directory(path), mode: 0o666 }));
    await box.files.extract(await tarOf(...folders, file("./sub/a")), d);
    // A workdir may pass on its set-group-id bit.
    expect(await sh(box, `stat -c %a ${d} ${d}/sub`)).toMatch(/^2?777\n2?777\n$/);
  }),

  pin("E7", "exclude means the same to upload, list, download and archive", SHELL_GUEST, async (t) => {
    const [box, source, d] = [await t.box(), await t.hostFolder(), t.unique()];
    for (const path of PROJECT) {
      await mkdir(dirname(join(source, path)), { recursive: true });
      await writeFile(join(source, path), path);
    }
    const listed = async (folder: string, options = {}): Promise<string[]> =>
      (await box.files.list(folder, { recursive: true, ...options })).map(
        ({ path }) => path.split(`${folder}/`)[1] ?? "",
      );
    const [options, back] = [{ exclude: EXCLUDE }, await t.hostFolder()];
    await box.files.upload(source, `${d}/all`);
    await box.files.upload(source, `${d}/uploaded`, options);
    await box.files.extract(box.files.archive(`${d}/all`, options), `${d}/archived`);
    await box.files.download(`${d}/all`, back, options);
    expect([
      await listed(`${d}/uploaded`),
      await listed(`${d}/archived`),
      await listed(`${d}/all`, options),
      Object.keys(await treeOf(back)).sort(),
    ]).toEqual([KEPT, KEPT, KEPT, KEPT]);
    expect(await listed(`${d}/all`, { exclude: ["src/*.c"] })).toContain("src/deep/y.c");
    expect(await listed(`${d}/uploaded`, { depth: 2 })).toEqual(["src", "src/deep", "src/dist", "x"]);
  }),
  pin("E7", "what is left out costs no transfer", SHELL_GUEST, async (t) => {
    const [box, host, d] = [await t.box(), await t.hostFolder(), t.unique()];
    const names = Array.from({ length: 200 }, () => `${d}/a/[modules]/${randomBytes(100).toString("hex")}`);
    await box.files.writeMany(Object.fromEntries([...names, `${d}/a/kept`].map((name) => [name, randomBytes(KiB)])));
    let received = 0;
    t.wire.inject(
      "*",
      async (call) => {
        const reply = await call.send();
        if (reply instanceof Uint8Array) received += reply.length;
        return reply;
      },
      ALWAYS,
    );
    expect(await box.files.list(d, { depth: 2 })).toHaveLength(3);
    expect(await box.files.list(d, { recursive: true, exclude: ["[modules]"] })).toHaveLength(2);
    expect(received).toSatisfy((bytes) => bytes > 0 && bytes < 10 * KiB);
    await box.files.download(d, host, { exclude: ["a/[mod?les]"] });
    await bytesOf(box.files.archive(d, { exclude: ["*mod*"] }));
    expect(received).toBeLessThan(100 * KiB);
  }),
];
