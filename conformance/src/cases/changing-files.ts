import { appendFileSync, rmSync, truncateSync } from "node:fs";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { withFirstGuest } from "../faults/first-guest.ts";
import { ALWAYS } from "../faults/wire.ts";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, type CaseOptions, pin } from "../suite/case.ts";
import { expectBytes, failure, sh, toArray } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { KiB, MiB } from "./samples.ts";

const SHELL_GUEST: CaseOptions = { except: ["B"] };
const LOG = Buffer.from("a\n".repeat(300 * KiB));

/** Reads a file in small pages, and runs a script on `$f` after the first of them, or a later one. */
async function readWhile(t: Trial, box: AnySandbox, scripts: readonly string[]): Promise<Buffer> {
  const file = t.unique();
  await sh(box, `yes a | head -c ${LOG.length} >${file}`);
  const { files } = t.provider({}, { replyBytes: 64 * KiB }).connect(box.ref);
  const pages: Uint8Array[] = [];
  for await (const page of files.readStream(file)) {
    const script = scripts[pages.push(page) - 1];
    if (script) await sh(box, `f=${file}; ${script}`);
  }
  return Buffer.concat(pages);
}

const APPEND = "echo more >>$f";
const REWRITE = `yes b | head -c ${2 * LOG.length} 1<>$f`;

export const changingFileCases: readonly Case[] = [
  pin("R10", "a file that grows under a paged read is read as it was", SHELL_GUEST, async (t) => {
    expectBytes(await readWhile(t, await t.box(), [APPEND, APPEND, APPEND]), LOG);
  }),
  pin(
    "R10",
    "a file that is rewritten in place or truncated under a paged read is CONFLICT",
    SHELL_GUEST,
    async (t) => {
      const box = await t.box();
      await failure(readWhile(t, box, [REWRITE]), "CONFLICT");
      await failure(readWhile(t, box, [": >$f"]), "CONFLICT");
      await failure(readWhile(t, box, [APPEND, "", "", "", "", REWRITE]), "CONFLICT");
    },
  ),
  pin("R10", "on a sandbox of 0.1.0, growth is CONFLICT, and folders still come out", SHELL_GUEST, async (t) => {
    t.wire.inject("init", withFirstGuest, ALWAYS);
    const box = await t.provider().create({ files: { "d/a": "a", "d/skip/b": "b", "d/sub/c": "c" } });
    t.wire.mend();
    await failure(readWhile(t, box, [APPEND]), "CONFLICT");
    expect(await box.files.list("d", { depth: 1, exclude: ["skip"] })).toMatchObject([{ name: "a" }, { name: "sub" }]);
    const archive = Buffer.concat(await toArray(box.files.archive("d", { exclude: ["skip"] })));
    await failure(box.files.extract(archive, "copy"), "UNSUPPORTED", { effect: "none" });
    const [other, folder] = [await t.box(), t.unique()];
    await other.files.extract(archive, folder);
    expect(await sh(other, `cd ${folder}; ls; cat a sub/c`)).toBe("a\nsub\nac");
  }),
  pin("R10", "files that grow, shrink and vanish do not fail their folder's download", SHELL_GUEST, async (t) => {
    const [box, folder] = [await t.box(), t.unique()];
    await sh(box, `mkdir ${folder}; cd ${folder}; yes a | head -c ${LOG.length} >log; echo kept >still`);
    const churn = await box.start(
      "echo on; while :; do echo a >>log; printf %90000s . >shrinks; mkdir d; : >d/f; rm -r d; sleep 0.01; done",
      { cwd: folder },
    );
    t.defer(() => churn.cancel());
    await churn.waitFor({ log: "on" });
    for (const options of [{}, { exclude: ["other"] }, { filter: (path: string) => path !== "shrinks" }]) {
      const host = await t.hostFolder();
      await box.files.download(folder, host, options);
      expect(await readFile(join(host, "still"), "utf8")).toBe("kept\n");
      const log = await readFile(join(host, "log"));
      expectBytes(log, Buffer.from("a\n".repeat(Math.max(log.length, LOG.length) / 2)));
    }
  }),
  pin("R10", "files that grow, shrink and vanish do not fail their folder's upload", SHELL_GUEST, async (t) => {
    const [box, host, folder] = [await t.box(), await t.hostFolder(), t.unique()];
    for (const name of ["a-shrinks", "b-grows", "c-vanishes"]) await writeFile(join(host, name), "x".repeat(1.5 * MiB));
    const onProgress = (): void => {
      truncateSync(join(host, "a-shrinks"), 5);
      appendFileSync(join(host, "b-grows"), "x");
      rmSync(join(host, "c-vanishes"), { force: true });
    };
    await box.files.upload(host, folder, { onProgress });
    expect(await sh(box, `cd ${folder}; ls; cat a-shrinks; grep -c '^xx*$' b-grows`)).toBe(
      "a-shrinks\nb-grows\nxxxxx1\n",
    );
    await box.files.upload(join(host, "b-grows"), `${folder}/alone`, { onProgress });
    expect((await box.files.stat(`${folder}/alone`))?.size).toBeGreaterThan(1.5 * MiB);
  }),

  pin("R11", "holes stay holes, out and in and through an archive", SHELL_GUEST, async (t) => {
    const [box, host, d] = [await t.box(), await t.hostFolder(), t.unique()];
    const put = (text: string, at: number): string => `printf ${text} | dd of=f bs=1 seek=${at} conv=notrunc`;
    await sh(box, `mkdir -p ${d}/a; cd ${d}/a; ${put("one", 70_000)}; ${put("two", 3 * MiB - 1)}`);
    await sh(box, `cd ${d}/a; dd of=f bs=1 seek=${6 * MiB + 7} count=0; chmod 640 f; touch -d @1000000000 f`);
    await box.files.download(`${d}/a`, host);
    expect(await stat(join(host, "f"))).toSatisfy(({ size, blocks }) => size === 6 * MiB + 7 && blocks * 512 < MiB);
    await box.files.upload(host, `${d}/b`);
    await box.files.extract(box.files.archive(`${d}/a`), `${d}/c`);
    const facts = await sh(box, `cd ${d}; for x in a b c; do echo $(stat -c '%s %a %Y %b' $x/f; md5sum <$x/f); done`);
    const [[size, mode, time, blocks, sum] = [], ...copies] = facts.split("\n", 3).map((line) => line.split(" "));
    for (const copy of copies) {
      expect(copy).toEqual([size, mode, time, expect.anything(), sum, "-"]);
      // Not every file system tells of its holes.
      expect(Number(copy[3])).toBeLessThan(Number(blocks) + MiB / 512);
    }
  }),
  pin("R11", "names that are not UTF-8 stay apart", SHELL_GUEST, async (t) => {
    const [box, host, d] = [await t.box(), await t.hostFolder(), t.unique()];
    const names = String.raw`x=$(printf 'n\350') y=$(printf 'n\351')`;
    await sh(box, `${names}; mkdir -p ${d}/a/$x; cd ${d}/a; echo 1 >$x/$x; echo 2 >$y; ln -s $y link`);
    await box.files.download(`${d}/a`, host);
    expect((await readdir(host, "latin1")).sort()).toEqual(["link", "n\xe8", "n\xe9"]);
    await box.files.upload(host, `${d}/b`);
    await box.files.extract(box.files.archive(`${d}/a`), `${d}/c`);
    expect(await sh(box, `${names}; cd ${d}; for c in b c; do cat $c/$x/$x $c/$y $c/link; done`)).toBe(
      "1\n2\n2\n".repeat(2),
    );
  }),
];
