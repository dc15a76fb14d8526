import { once } from "node:events";
import { chmod, readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh, until } from "../suite/checks.ts";
import { stranger } from "../suite/stranger.ts";
import { sleeper } from "../suite/witnesses.ts";
import { createWithPorts, fetchText, serve } from "./network.ts";

async function accepts(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  const accepted = await once(socket, "connect").then(Boolean, () => false);
  socket.destroy();
  return accepted;
}

export const serviceCases: readonly Case[] = [
  pin(
    "P1",
    "two sandboxes serve one guest port on loopback, until each is terminated",
    { needs: ["ports"] },
    async (t) => {
      const start = (page: string) =>
        createWithPorts(t.provider(), { ports: [8080], files: { page }, workload: { command: serve(8080) } });
      const [a, b] = await Promise.all([start("a"), start("b")]);
      const [atA, atB] = [await a.port(8080), await t.provider().connect(b.ref).port(8080)];
      expect(atA).toEqual({ host: "127.0.0.1", port: atA.port, url: `http://127.0.0.1:${atA.port}` });
      expect([await fetchText(atA.url, "/page"), await fetchText(atB.url, "/page")]).toEqual(["a", "b"]);
      // A listener on every address would answer on this one too.
      if (process.platform === "linux") expect(await accepts("127.0.0.2", atA.port)).toBe(false);
      await a.terminate();
      await until("its port is closed", async () => !(await accepts(atA.host, atA.port)));
      expect(await fetchText(atB.url, "/page")).toBe("b");
    },
  ),
  pin("P1", "a port that was not declared is refused", { needs: ["ports"] }, async (t) => {
    expect((await failure((await t.box()).port(8080), "INVALID_INPUT")).message).toContain("ports");
  }),

  pin("P2", "a host file or folder appears, read-only unless asked otherwise", { needs: ["mounts"] }, async (t) => {
    const [readOnly, writable] = [await t.hostFolder(), await t.hostFolder()];
    const provider = t.provider();
    let file = join(readOnly, "a b,c:d");
    if (provider.name === "local:microsandbox") {
      await writeFile(file, "");
      await failure(provider.create({ mounts: [{ hostPath: file, path: "/mnt/file" }] }), "INVALID_INPUT");
      t.notes.push('a host path with "," or ":" is refused, since the runtime cannot mount it');
      file = join(readOnly, "a b");
    }
    await writeFile(file, "host ");
    await Promise.all([readOnly, writable, file].map((path) => chmod(path, 0o777)));
    const mounts = [
      { hostPath: readOnly, path: "/mnt/read only" },
      { hostPath: file, path: "/mnt/file" },
      { hostPath: writable, path: "/mnt/writable", readOnly: false },
    ];
    const box = await provider.create({ mounts });
    if (t.backend.unenforced?.includes("mounts")) {
      t.notes.push("mounts checked as sent, since this backend does not make them");
      return expect(t.wire.recorded("create")).toMatchObject([{ input: { mounts } }]);
    }
    expect(await sh(box, "cat /mnt/read*/a* /mnt/file; echo inside >/mnt/writable/new")).toBe("host host ");
    expect(await readFile(join(writable, "new"), "utf8")).toBe("inside\n");
    if (!provider.traits.readOnlyMountsEnforced) return;
    expect(await box.run("echo x >/mnt/file || echo x >'/mnt/read only/new'")).toMatchObject({ ok: false });
    await failure(box.files.write("/mnt/read only/new", "x"), "GUEST_REFUSED", { errno: "EROFS" });
    expect(await readFile(file, "utf8")).toBe("host ");
  }),
  pin("P2", "a missing host path is INVALID_INPUT", { needs: ["mounts"] }, async (t) => {
    const mounts = [{ hostPath: join(await t.hostFolder(), "absent"), path: "/mnt/a" }];
    expect((await failure(t.provider().create({ mounts }), "INVALID_INPUT")).message).toContain("hostPath");
    expect(t.wire.calls).toEqual([]);
  }),

  pin("P3", "files of every kind survive snapshot, terminate and restore", { needs: ["snapshots"] }, async (t) => {
    const provider = t.provider();
    const source = await provider.create();
    const beyond = provider.capabilities.image ? "/tmp/beyond" : "beyond";
    await sh(
      source,
      `echo text >f; chmod 640 f; ln f hard; ln -s f soft; mkfifo pipe; mkdir empty; echo too >${beyond}`,
    );
    const snapshot = await t.snapshot(source);
    await source.terminate();
    const restored = await provider.create({ snapshot });
    const script = `[ -L soft ] && [ -d empty ] && stat -c %a f && cat hard soft ${beyond}`;
    expect(await sh(restored, script)).toBe("640\ntext\ntext\ntoo\n");
  }),
  pin(
    "P3",
    "restores are independent, keep the env, and have no jobs",
    { needs: ["snapshots"], except: ["B4"] },
    async (t) => {
      const provider = t.provider();
      const workload = { command: "echo >>starts; echo up; sleep 600", waitFor: { log: "up" } };
      const source = await provider.create({ env: { A: "kept" }, files: { f: "0" }, workload });
      const child = sleeper(source);
      await source.start(child.command);
      await sh(source, "true");
      const snapshot = await t.snapshot(source);
      const [a, b] = await Promise.all([provider.create({ snapshot }), provider.create({ snapshot })]);
      expect([await a.jobs(), new Set([source, a, b].map(({ generation }) => generation)).size]).toEqual([[], 3]);
      await sh(a, "echo a >f");
      expect(await sh(b, "cat f starts; echo $A")).toBe("0\nkept\n");
      expect((await b.run("cat /proc/[0-9]*/cmdline")).stdout).not.toContain(child.command.replace(" ", "\0"));
      expect(await sh(source, "cat f starts")).toBe(provider.traits.snapshotRestartsWorkload ? "0\n\n" : "0\n");
      expect((await source.job("workload").poll()).end).toBeUndefined();
    },
  ),

  pin(
    "P3",
    "a workload survives snapshots by a handle that did not start it",
    { needs: ["snapshots"], except: ["B4"] },
    async (t) => {
      const workload = { command: "echo >>starts; echo up; sleep 600", waitFor: { log: "up" } };
      const { ref } = await t.provider().create({ workload });
      const provider = t.provider();
      const source = provider.connect(ref);
      await t.snapshot(source);
      await t.snapshot(source);
      expect(await sh(source, "cat starts")).toBe(provider.traits.snapshotRestartsWorkload ? "\n\n\n" : "\n");
      expect((await source.job("workload").poll()).end).toBeUndefined();
    },
  ),

  pin("P4", "a snapshot is for its own provider, until it is deleted", { needs: ["snapshots"] }, async (t) => {
    const provider = t.provider();
    const snapshot = await t.snapshot(await provider.create());
    await failure(stranger(t, "other:runtime").create({ snapshot }), "PROVIDER_MISMATCH");
    await failure(provider.create({ snapshot, reuse: true }), "INVALID_INPUT");
    if (provider.capabilities.image) await failure(provider.create({ snapshot, image: "busybox" }), "INVALID_INPUT");
    await t.provider().deleteSnapshot(snapshot);
    await failure(provider.create({ snapshot }), "NOT_FOUND", { effect: "none" });
    expect(t.created).toHaveLength(1);
  }),
  pin("P4", "text that is no snapshot is INVALID_INPUT", { needs: ["snapshots"] }, async (t) => {
    const [{ ref }, provider] = [await t.box(), t.provider()];
    for (const snapshot of ["", "../x", ref]) {
      await failure(provider.create({ snapshot }), "INVALID_INPUT");
      await failure(provider.deleteSnapshot(snapshot), "INVALID_INPUT");
    }
  }),
];
