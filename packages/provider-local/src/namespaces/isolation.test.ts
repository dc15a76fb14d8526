import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { describeUnless } from "../../../../tests/support/requirements.ts";
import { bundleCaller, type Caller, openFolder, startCaller } from "../../test/namespaces/caller.ts";
import { processesOf } from "../../test/namespaces/host.ts";
import { missingFor } from "../../test/namespaces/variants.ts";

const isRoot = process.getuid?.() === 0;
const ORDINARY = { uid: 54321, gid: 54321 };
const shared = openFolder();
/** Stands for a home folder with Node installed right into it. */
const userHome = join(shared, "user");
const node = join(userHome, "bin/node");
let program: string;

beforeAll(() => {
  program = bundleCaller(shared);
  const npm = "lib/node_modules/npm";
  for (const folder of ["bin", dirname(npm)]) fs.mkdirSync(join(userHome, folder), { recursive: true });
  fs.copyFileSync(process.execPath, node, fs.constants.COPYFILE_FICLONE);
  execFileSync("cp", ["-RL", join(dirname(dirname(process.execPath)), npm), join(userHome, npm)]);
  fs.writeFileSync(join(userHome, "secret"), "a secret");
});
afterAll(() => fs.rmSync(shared, { recursive: true, force: true }));

describe.each([
  ["bubblewrap", "root"],
  ["bubblewrap", "an ordinary user"],
  ["perl", "root"],
  ["perl", "an ordinary user"],
  ["unshare", "root"],
  ["unshare", "an ordinary user"],
] as const)("%s", (launcher, user) => {
  describeUnless(missingFor({ launcher }) ?? (user === "root" && !isRoot ? "root" : undefined), `as ${user}`, () => {
    const identity = isRoot && user !== "root" ? ORDINARY : undefined;
    const own = join(shared, `${launcher} as ${user}`);
    const home = join(own, "a long home, past what a socket's path may hold #".repeat(3));
    const folderOf = (id: string) => join(home, "namespaces/sandboxes", id);
    let caller: Caller;
    let box: { id: string; ref: string };
    const sh = async (script: string, { ref } = box) => (await caller.run(ref, script)).stdout.trim();

    function hostFolder(name: string, files: Record<string, string> = {}): string {
      const folder = join(own, name);
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      for (const [file, text] of Object.entries(files)) fs.writeFileSync(join(folder, file), text);
      for (const path of ["", ...Object.keys(files)]) {
        if (identity) fs.chownSync(join(folder, path), identity.uid, identity.gid);
      }
      return folder;
    }

    beforeAll(async () => {
      hostFolder("");
      const env = { PATH: process.env.PATH, HOME: userHome, HOST_SECRET: "a secret" };
      const handedFd = fs.openSync(join(userHome, "secret"), "r");
      caller = startCaller({ program, home, launcher, runner: [node], spawn: { ...identity, env }, handedFd });
      fs.closeSync(handedFd);
      box = await caller.create({});
    });
    afterAll(() => caller.close());

    it("is found to be available", async () => {
      expect(await caller.availability()).toEqual({ ok: true, launcher });
    });

    it("has the caller's Node and npm, and nothing else of the home folder", async () => {
      expect(await sh("node -p process.version+process.execPath")).toBe(`${process.version}/opt/node/bin/node`);
      expect(await sh("npm --version")).toMatch(/^\d+\.\d+/);
      expect(await sh("ls -A /home /opt/node")).toBe("/home:\nsandbox\n\n/opt/node:\nbin\nlib");
      expect(
        await sh(`ls -d /root '${userHome}' /etc/shadow /etc/ssh /sys/class /sys/firmware /var/lib 2>/dev/null`),
      ).toBe("");
    });

    it("can write only to its own folders", async () => {
      const folders = "/ /usr /usr/bin /etc /opt/node/lib/node_modules/npm /run/sandport /workspace /tmp ~ /dev/shm";
      expect(await sh(`for path in ${folders}; do [ ! -w $path ] || echo $path; done`)).toBe(
        "/workspace\n/tmp\n/home/sandbox\n/dev/shm",
      );
    });

    it("can change none of the kernel's settings or the host's devices", async () => {
      expect(await sh("find /proc/sys/kernel /proc/sysrq-trigger /proc/irq -type f -writable 2>/dev/null")).toBe("");
      // The modes that they have already.
      expect(await sh("chmod 444 /proc/meminfo /proc/version 2>&1 | wc -l")).toBe("2");
      expect(await sh("chmod 666 /dev/null /proc/1/fd/0 2>&1 | wc -l; echo >/dev/null && echo usable")).toBe(
        "2\nusable",
      );
    });

    it("lets a process rename itself, and has a hostname that resolves", async () => {
      expect(await sh("printf renamed >/proc/self/comm; cat /proc/$$/comm; :")).toBe("renamed");
      expect(await sh("node -e 'dns.lookup(os.hostname(), (_, address) => console.log(address))'")).toBe("127.0.0.1");
      expect(await sh("echo in | cat /dev/stdin >/dev/stdout; echo err >/dev/stderr")).toBe("in\nerr");
    });

    it("has no capability and no way to gain one", async () => {
      const status = await sh("cat /proc/self/status /proc/1/status");
      expect(status.match(/^Cap\w+:\s0+$/gm)).toHaveLength(10);
      expect(status.match(/^NoNewPrivs:\s1$/gm)).toHaveLength(2);
      expect(await sh("whoami; unshare --user true 2>/dev/null || echo refused")).toBe("sandbox\nrefused");
    });

    it("sees no process, variable or open file of the host", async () => {
      const seen = await sh("cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd");
      expect(seen).toContain("HOME=/home/sandbox");
      expect(seen).not.toMatch(/HOST_SECRET|caller\.cjs|sandport-supervisor|user\/secret/);
    });

    it("has a loopback of its own, and no other network", async () => {
      const server = createServer((_, response) => response.end("host")).listen(0, "127.0.0.1");
      onTestFinished(() => void server.close());
      await once(server, "listening");
      const { port } = server.address() as AddressInfo;
      expect(await caller.fetchText(`http://127.0.0.1:${port}`)).toBe("host");
      const script = `net.connect(${port}, "127.0.0.1").on("error", (error) => console.log(error.code))`;
      expect(await sh(`node -e '${script}'; tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '`)).toMatch(
        /^ECONNREFUSED\nlo$/,
      );
    });

    it("shares nothing with another sandbox", async () => {
      const other = await caller.create({});
      await sh("touch /workspace/theirs /tmp/theirs ~/theirs /dev/shm/theirs; sleep 4242 >/dev/null 2>&1 &", other);
      const look = "find /workspace /tmp ~ /dev/shm -name theirs; grep -l '424[2]' /proc/[0-9]*/cmdline 2>/dev/null";
      await vi.waitFor(async () => expect((await sh(look, other)).split("\n")).toHaveLength(5), 30_000);
      expect(await sh(look)).toBe("");
    });

    it.runIf(isRoot)("is closed to other users", async () => {
      const stranger = startCaller({ program, home, launcher, runner: [node], spawn: { uid: 54322, gid: 54322 } });
      onTestFinished(() => void process.kill(stranger.pid));
      await expect(stranger.run(box.ref, "true")).rejects.toMatchObject({ code: "ACCESS_DENIED" });
      await expect(stranger.terminate(box.id)).rejects.toMatchObject({ code: "ACCESS_DENIED" });
    });

    it("reaps orphans, and has terminals", async () => {
      const orphan = await sh("sh -c 'sleep 0.05 >/dev/null 2>&1 & echo $!'");
      await vi.waitFor(async () => expect(await sh(`[ -e /proc/${orphan} ] || echo reaped`)).toBe("reaped"), 30_000);
      expect(await sh("script -qec tty /dev/null")).toBe("/dev/pts/0");
    });

    it("keeps answering, on its ports too, after a command has killed everything", async () => {
      const own = await caller.create({ ports: [8000] });
      const { url } = await caller.port(own.ref, 8000);
      await caller.run(own.ref, "kill -INT 1; kill -KILL 1; kill -KILL -1").catch(() => {});
      await sh(
        `node -e 'http.createServer((_, out) => out.end("up")).listen(8000, "127.0.0.1")' >/dev/null 2>&1 &`,
        own,
      );
      await vi.waitFor(async () => expect(await caller.fetchText(url)).toBe("up"), 30_000);
    });

    it("mounts files and folders, read-only unless asked, and hides the sandboxes' own state", async () => {
      const data = hostFolder("data", { file: "text" });
      const mounts = [
        { hostPath: join(data, "file"), path: "/etc/app.conf" },
        { hostPath: data, path: "/workspace/deep/data", readOnly: false },
        { hostPath: own, path: "/mnt/all of it" },
      ];
      const script = `cat /etc/app.conf; echo; echo new >deep/data/new; cd /mnt/all*; ls a*; cat data/new
        for path in /etc/app.conf data/file; do [ -w $path ] || echo read-only; done`;
      const mounted = await caller.create({ mounts });
      expect(await sh(script, mounted)).toBe("text\nnew\nread-only\nread-only");
      await caller.terminate(mounted.id);
      expect(fs.readdirSync(data)).toEqual(["file", "new"]);
    });

    it("snapshots, restores and removes closed folders and links without following them", async () => {
      const outside = hostFolder("outside", { keep: "kept" });
      fs.chmodSync(join(outside, "keep"), 0o400);
      const source = await caller.create({});
      await sh(
        `mkdir -p closed/inner; echo inside >closed/inner/file; ln closed/inner/file hard; mkfifo pipe
         ln -s '${outside}' closed/link; ln -s '${outside}' link; echo home >~/file; chmod 000 closed/inner closed`,
        source,
      );
      const snapshot = await caller.snapshot(source.ref);
      const copy = await caller.create({ snapshot });
      expect(await sh("stat -c '%n %A' closed link pipe; stat -c %h hard; cat hard ~/file", copy)).toBe(
        "closed d---------\nlink lrwxrwxrwx\npipe prw-r--r--\n2\ninside\nhome",
      );
      await expect(caller.create({ snapshot, mounts: [{ hostPath: userHome, path: "/workspace/link/made" }] })) //
        .rejects.toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining("symbolic link") });

      await sh("chmod 000 /workspace ~", copy);
      await Promise.all([caller.terminate(source.id), caller.terminate(copy.id), caller.deleteSnapshot(snapshot)]);
      expect([source.id, copy.id].filter((id) => fs.existsSync(folderOf(id)))).toEqual([]);
      expect(fs.readdirSync(join(home, "namespaces/snapshots"))).toEqual([]);
      expect(fs.readdirSync(outside)).toEqual(["keep"]);
      expect(fs.statSync(join(outside, "keep")).mode & 0o777).toBe(0o400);
    });

    it("leaves no process and no file when it is terminated", async () => {
      const doomed = await caller.create({ ports: [8000] });
      await sh("(trap '' TERM HUP; setsid sleep 600 >/dev/null 2>&1 &)", doomed);
      await vi.waitFor(
        () => expect(processesOf(doomed.id).map(({ command }) => command)).toContain("sleep\x00600\0"),
        30_000,
      );
      await caller.terminate(doomed.id);
      expect(processesOf(doomed.id)).toEqual([]);
      expect(fs.existsSync(folderOf(doomed.id))).toBe(false);
    });
  });
});
