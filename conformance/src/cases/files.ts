import { createHash, randomBytes } from "node:crypto";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { expectBytes, failure, sh, toArray } from "../suite/checks.ts";
import { AWKWARD_NAMES, EVERY_BYTE, KiB, MiB } from "./samples.ts";

async function* pieces(count: number, piece: (index: number) => Uint8Array): AsyncIterable<Uint8Array> {
  for (let index = 0; index < count; index++) yield piece(index);
}

/** Streams that many MiB in and out, and compares digests taken on both sides. */
export const largeFileCase = (mebibytes: number): Case =>
  pin("F1", `${mebibytes} MiB stream in and out, past every request and reply limit`, { except: ["B"] }, async (t) => {
    const box = await t.box();
    const [file, sent, received] = [t.unique(), createHash("md5"), createHash("md5")];
    const piece = (): Uint8Array => {
      const bytes = randomBytes(MiB / 4);
      sent.update(bytes);
      return bytes;
    };
    await box.files.write(file, pieces(mebibytes * 4, piece));
    for await (const bytes of box.files.readStream(file)) received.update(bytes);
    const digest = sent.digest("hex");
    expect([received.digest("hex"), (await sh(box, `md5sum <${file}; rm ${file}`)).slice(0, 32)]).toEqual([
      digest,
      digest,
    ]);
  });

export const fileCases: readonly Case[] = [
  pin("F1", "any bytes round-trip, and no bytes", async (t) => {
    const { files } = await t.box();
    for (const content of [EVERY_BYTE, new Uint8Array(), randomBytes(200 * KiB)]) {
      const file = t.unique();
      await files.write(file, content);
      expectBytes(await files.read(file), content);
    }
  }),
  pin("F1", "text round-trips as UTF-8", async (t) => {
    const { files } = await t.box();
    const [file, text] = [t.unique(), "\ufeffhé\r\n世界\0🙂\n\n"];
    await files.write(file, text);
    expect(await files.readText(file)).toBe(text);
  }),
  largeFileCase(9),
  pin("F1", "a range gives those bytes, and stops at the end of the file", async (t) => {
    const { files } = await t.box();
    const file = t.unique();
    await files.write(file, EVERY_BYTE);
    expectBytes(await files.read(file, { offset: 10, length: 5 }), EVERY_BYTE.subarray(10, 15));
    expectBytes(await files.read(file, { offset: 250, length: 100 }), EVERY_BYTE.subarray(250));
    expect(
      [await files.read(file, { offset: 999 }), await files.read(file, { length: 0 })].map((b) => b.length),
    ).toEqual([0, 0]);
  }),
  pin("F1", "a stream that is not read is not fetched", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const file = t.unique();
    await sh(box, `dd if=/dev/zero of=${file} bs=1048576 count=0 seek=2000 2>/dev/null`);
    const reader = box.files.readStream(file).getReader();
    const { value } = await reader.read();
    await sh(box, "sleep 0.5");
    await reader.cancel();
    expect((value?.length ?? 0) * t.wire.count("read")).toBeLessThan(100 * MiB);
    await box.files.remove(file);
  }),
  pin("F1", "a file past the limit of read is refused after one page", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const file = t.unique();
    await sh(box, `dd if=/dev/zero of=${file} bs=1048576 count=0 seek=501 2>/dev/null`);
    await failure(box.files.read(file), "LIMIT_EXCEEDED");
    await failure(box.files.readText(file), "LIMIT_EXCEEDED");
    expect(t.wire.count("read")).toBe(2);
    expect(await box.files.read(file, { offset: 501 * MiB - 5 })).toHaveLength(5);
    await box.files.remove(file);
  }),
  pin("F1", "a file whose size reads as zero is read to its end", { except: ["B"] }, async (t) => {
    expect(await (await t.box()).files.readText("/proc/meminfo")).toContain("MemTotal");
  }),

  pin("F2", "a relative path names the file that a command sees, and parents are made", async (t) => {
    const box = await t.box();
    const folder = t.unique();
    await box.files.write(`${folder}/a/b`, "from the host");
    expect(await sh(box, `cat ${box.workdir}/${folder}/a/b; echo inside >${folder}/c`)).toBe("from the host");
    expect(await box.files.readText(`./${folder}/c`)).toBe("inside\n");
  }),
  pin("F2", "absolute paths, .. and ~/ mean what they mean to a command", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const name = t.unique();
    await box.files.writeMany({ [`/tmp/${name}/a`]: "tmp ", [`~/${name}.home`]: "home " });
    await box.files.write(`/tmp/${name}/../${name}/b`, "dots");
    expect(await sh(box, `cat /tmp/${name}/a ~/${name}.home /tmp/${name}/b`)).toBe("tmp home dots");
    expect(await box.files.readText(`~/${name}.home`)).toBe("home ");
  }),
  pin("F2", "new files and their parents belong to the commands' user", async (t) => {
    const box = await t.box();
    const folder = t.unique();
    await box.files.write(`${folder}/file`, "text");
    expect(await sh(box, `[ -O ${folder} ] && [ -O ${folder}/file ] && echo more >>${folder}/file && echo mine`)).toBe(
      "mine\n",
    );
  }),
  pin("C2", "paths are never parsed", async (t) => {
    const { files } = await t.box();
    const folder = t.unique();
    for (const name of AWKWARD_NAMES) await files.write(`${folder}/${name}`, name);
    for (const name of AWKWARD_NAMES) expect(await files.readText(`${folder}/${name}`)).toBe(name);
  }),
  pin("C2", "a path may begin with a dash", { except: ["B4"] }, async (t) => {
    const { files } = await t.box();
    const [a, b] = [t.unique("-a"), t.unique("--b")];
    await files.mkdir(a);
    await files.write(`${a}/-`, "text");
    await files.rename(a, b);
    expect(await files.list(b)).toMatchObject([{ name: "-" }]);
    await files.remove(b, { recursive: true });
    expect(await files.stat(b)).toBeUndefined();
  }),
  pin("F2", "stat follows symlinks, and list does not", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const folder = t.unique();
    await sh(box, `mkdir -p ${folder}/d; cd ${folder}; printf abc >d/f; chmod 640 d/f; ln -s d/f l; mkfifo p`);
    const info = await box.files.stat(`${folder}/l`);
    expect(info).toMatchObject({ name: "l", type: "file", size: 3, mode: 0o640 });
    expect(Math.abs(Date.now() - Number(info?.modifiedAt))).toBeLessThan(600_000);
    const types = async (recursive: boolean): Promise<string[]> =>
      (await box.files.list(folder, { recursive })).map(({ name, type }) => `${name} ${type}`).sort();
    expect(await types(false)).toEqual(["d directory", "l symlink", "p other"]);
    expect(await types(true)).toEqual(["d directory", "f file", "l symlink", "p other"]);
  }),
  pin("F2", "list gives odd names exactly, with paths that can be read", { except: ["B4"] }, async (t) => {
    const { files } = await t.box();
    const folder = t.unique();
    await files.writeMany(Object.fromEntries(AWKWARD_NAMES.map((name) => [`${folder}/${name}`, name])));
    const listed = await files.list(folder);
    expect(listed.map(({ name }) => name).sort()).toEqual(AWKWARD_NAMES.toSorted());
    const odd = listed.find(({ name }) => name.includes("\n"));
    expect(await files.readText(odd?.path as string)).toBe(odd?.name);
  }),

  pin("F3", "a write keeps the mode of the file that it replaces, unless given one", async (t) => {
    const { files } = await t.box();
    const file = t.unique();
    await files.write(file, "old", { mode: 0o751 });
    await files.write(file, "new");
    expect(await files.stat(file)).toMatchObject({ mode: 0o751, size: 3 });
    await files.write(file, "newer", { mode: 0o600 });
    expect(await files.stat(file)).toMatchObject({ mode: 0o600, size: 5 });
  }),
  pin("F3", "writeMany keeps each file's mode, and follows a symlink", { except: ["B"] }, async (t) => {
    const box = await t.box();
    const d = t.unique();
    await sh(box, `mkdir ${d}; cd ${d}; touch a b 'c *' d real; chmod 600 a d; chmod 755 b 'c *'; ln -s real link`);
    const names = ["a", "b", "c *", "d", "link", "new"];
    await box.files.writeMany(Object.fromEntries(names.map((name) => [`${d}/${name}`, name])));
    expect(await sh(box, `cd ${d}; [ -L link ] && stat -c %a a b c* d && cat a b c* d real new; ls -A | wc -l`)).toBe(
      "600\n755\n755\n600\nabc *dlinknew7\n",
    );
  }),
  pin("F3", "a write follows a symlink, even a dangling one", async (t) => {
    const box = await t.box();
    const d = t.unique();
    await sh(box, `mkdir ${d}; cd ${d}; echo old >real; ln -s real link; ln -s absent dangling`);
    await box.files.write(`${d}/link`, "one ");
    await box.files.write(`${d}/dangling`, "two");
    expect(await sh(box, `cd ${d}; [ -L link ] && [ -L dangling ] && cat real absent`)).toBe("one two");
  }),
  pin("F3", "a write that fails midway leaves the old file, and nothing beside it", async (t) => {
    const box = await t.box();
    const folder = t.unique();
    await box.files.write(`${folder}/file`, "old");
    const controller = new AbortController();
    const source = pieces(40, (index) => {
      if (index === 12) controller.abort();
      return new Uint8Array(MiB / 4);
    });
    await failure(box.files.write(`${folder}/file`, source, { signal: controller.signal }), "ABORTED");
    expect(await sh(box, `ls -A ${folder}; cat ${folder}/file`)).toBe("file\nold");
  }),
  pin("F3", "a reader that has the file open never sees a mixture", async (t) => {
    const box = await t.box();
    const file = t.unique();
    await box.files.write(file, "old");
    const reader = await box.start(`exec 3<${file}; echo open; read -r _; cat <&3`, { openStdin: true });
    await reader.waitFor({ log: "open" });
    await box.files.write(file, "new");
    await reader.closeStdin();
    expect((await reader.wait()).stdout).toBe("open\nold");
  }),
  pin("F3", "a file that changes under a paged read is CONFLICT", async (t) => {
    const lent = await t.box();
    const { files } = t.provider({}, { replyBytes: 64 * KiB }).connect(lent.ref);
    const file = t.unique();
    await sh(lent, `yes a | head -c ${2 * MiB} >${file}`);
    const read = async (): Promise<void> => {
      let changed: Promise<unknown> | undefined;
      for await (const _ of files.readStream(file)) {
        changed ??= sh(lent, `yes b | head -c ${2 * MiB} >${file}.new; mv ${file}.new ${file}`);
        await changed;
      }
    };
    await failure(read, "CONFLICT");
  }),

  pin("F4", "reading a missing file is FILE_NOT_FOUND, in every form", async (t) => {
    const { files } = await t.box();
    const file = t.unique();
    expect((await failure(files.read(file), "FILE_NOT_FOUND", { effect: "none" })).message).toContain(file);
    await failure(files.readText(`${file}/below`), "FILE_NOT_FOUND");
    await failure(toArray(files.readStream(file)), "FILE_NOT_FOUND");
  }),
  pin("F4", "listing, moving or downloading a missing path is FILE_NOT_FOUND", { except: ["B4"] }, async (t) => {
    const { files } = await t.box();
    const file = t.unique();
    expect(await files.stat(file)).toBeUndefined();
    await failure(files.list(file), "FILE_NOT_FOUND");
    await failure(files.remove(file), "FILE_NOT_FOUND");
    await failure(files.rename(file, t.unique()), "FILE_NOT_FOUND");
    await failure(files.download(file, `${await t.hostFolder()}/copy`), "FILE_NOT_FOUND");
  }),
  pin("F4", "a folder for a file is EISDIR, and a file for a folder ENOTDIR", async (t) => {
    const box = await t.box();
    const folder = t.unique();
    await box.files.write(`${folder}/file`, "text");
    await failure(box.files.read(folder), "GUEST_REFUSED", { errno: "EISDIR" });
    await failure(box.files.write(folder, "text"), "GUEST_REFUSED", { errno: "EISDIR" });
    await failure(box.files.write(`${folder}/file/below`, "text"), "GUEST_REFUSED", { errno: "ENOTDIR" });
    expect(await sh(box, `ls -A ${folder}`)).toBe("file\n");
  }),
  pin("F4", "a folder that is not empty goes only with recursive", { except: ["B4"] }, async (t) => {
    const box = await t.box();
    const [folder, kept] = [t.unique(), t.unique()];
    await sh(box, `mkdir ${folder} ${kept}; : >${kept}/file; : >${folder}/file; ln -s ../${kept} ${folder}/link`);
    await failure(box.files.remove(folder), "GUEST_REFUSED", { errno: "ENOTEMPTY" });
    await failure(box.files.list(`${folder}/file`), "GUEST_REFUSED", { errno: "ENOTDIR" });
    await box.files.remove(folder, { recursive: true });
    expect(await sh(box, `[ ! -e ${folder} ] && ls ${kept}`)).toBe("file\n");
  }),
  pin("F4", "a file is denied exactly when a command is denied it", async (t) => {
    const box = await t.box();
    const file = t.unique();
    const { ok } = await box.run(`echo secret >${file}; chmod 000 ${file}; cat ${file}`);
    if (ok) expect(await box.files.readText(file)).toBe("secret\n");
    else await failure(box.files.read(file), "GUEST_REFUSED", { errno: "EACCES" });
  }),
  pin("F4", "a full disk is ENOSPC", { except: ["B"] }, async (t) => {
    const box = await t.box();
    await failure(box.files.write("/dev/full", "text"), "GUEST_REFUSED", { errno: "ENOSPC" });
    await sh(box, "[ -c /dev/full ]");
  }),
  pin("F4", "reading a pipe or a device does not hang", async (t) => {
    const box = await t.box();
    const [pipe, device] = [t.unique(), t.unique()];
    await sh(box, `mkfifo ${pipe}; ln -s /dev/zero ${device}`);
    await failure(box.files.read(pipe), "GUEST_REFUSED");
    await failure(box.files.read(device), "GUEST_REFUSED");
    await sh(box, `rm ${pipe} ${device}`);
  }),
];
