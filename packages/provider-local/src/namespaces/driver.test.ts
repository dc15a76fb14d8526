import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { SandboxSpec } from "@sandport/core/driver";
import { afterAll, describe, expect, it, vi } from "vitest";
import { describeUnless } from "../../../../tests/support/requirements.ts";
import { bundleCaller, openFolder, startCaller } from "../../test/namespaces/caller.ts";
import { processesOf } from "../../test/namespaces/host.ts";
import { missingFor } from "../../test/namespaces/variants.ts";
import { namespacesDriver } from "./driver.ts";
import { Supervisor } from "./supervisor.ts";

const signal = () => AbortSignal.timeout(60_000);
const eventually = (check: () => unknown) => vi.waitFor(check, 60_000);

describe.each(["bubblewrap", "perl", "unshare"] as const)("%s", (launcher) => {
  describeUnless(missingFor({ launcher }), "the driver", () => {
    const scratch = openFolder();
    const home = join(scratch, "home");
    const driver = namespacesDriver({ home, launcher });
    const folderOf = (id: string) => join(home, "namespaces/sandboxes", id);
    const base = { label: "test", token: "0", ttlMs: 300_000, egress: undefined, endWithProcess: false };
    const create = (spec: Partial<SandboxSpec> = {}, on = driver) =>
      on.create({ ...base, ports: [], mounts: [], ...spec }, signal());
    const sh = async (id: string, script: string) => {
      const channel = driver.channel?.(id);
      const output = await channel?.run({ operation: "test", script, timeoutMs: 60_000 }, signal());
      await channel?.close?.();
      return String(output).trim();
    };
    const traces = (id: string) => [...processesOf(id), ...(fs.existsSync(folderOf(id)) ? [folderOf(id)] : [])];

    afterAll(async () => {
      await Promise.all((await driver.find({}, signal())).map(({ id }) => driver.delete(id, signal())));
      fs.rmSync(scratch, { recursive: true });
    });

    it.concurrent("ends on time with nobody asking, though everything in it is stopped", async () => {
      // A slow machine may use up a short lifetime before the command has run.
      for (let ttlMs = 2000; ; ttlMs *= 2) {
        const stopped = await create({ ttlMs })
          .then(async ({ id }) => (await sh(id, "kill -STOP -1; echo stopped")) === "stopped" && id)
          .catch((error) => (ttlMs < 30_000 ? false : Promise.reject(error)));
        if (stopped) return await eventually(() => expect(traces(stopped)).toEqual([]));
      }
    });

    it.concurrent("starts shells with a clean environment and no ignored signal", async () => {
      const { id } = await create();
      expect(await sh(id, "env | cut -d= -f1 | grep -vx -e _ -e SHLVL | sort | xargs")).toBe("HOME LANG PATH PWD");
      expect(await sh(id, "grep SigIgn /proc/self/status")).toMatch(/\s0+$/);
    });

    it.concurrent("gives a name to one of many racing creates, and frees it at the end", async () => {
      const racers = Array.from({ length: 6 }, () =>
        create({ nameKey: "raced" }, namespacesDriver({ home, launcher })),
      );
      const outcomes = await Promise.all(racers.map((racer) => racer.then(() => "won").catch((error) => error.code)));
      expect(outcomes.sort()).toEqual([...Array(5).fill("CONFLICT"), "won"]);
      const winner = await Promise.any(racers);
      expect(await driver.find({ nameKey: "raced" }, signal())).toEqual([winner]);
      await driver.delete(winner.id, signal());
      expect((await create({ nameKey: "raced" })).id).not.toBe(winner.id);
    });

    it.concurrent("dies with its supervisor, and the next to look removes its files and its name", async () => {
      const { id } = await create({ nameKey: "orphaned", ports: [80] });
      const supervisor = processesOf(id).find(({ parent }) => parent === process.pid);
      process.kill(supervisor?.pid ?? Number.NaN, "SIGKILL");
      await eventually(() => expect(processesOf(id)).toEqual([]));
      await create({ nameKey: "orphaned" });
      expect(traces(id)).toEqual([]);
      await expect(sh(id, ":")).rejects.toMatchObject({ code: "SANDBOX_GONE", effect: "none" });
    });

    it.concurrent("leaves nothing when its creator goes before the start", async () => {
      const folder = join(scratch, "abandoned");
      const supervisor = new Supervisor({ folder, nameClaim: undefined, withGateway: false, launch: ["false"] });
      await supervisor.held(signal());
      expect(fs.existsSync(folder)).toBe(true);
      supervisor.letGo();
      await eventually(() => expect(fs.existsSync(folder)).toBe(false));
    });

    it.concurrent("keeps no snapshot that its sandbox's end cut short", async () => {
      const { id } = await create();
      await sh(id, "mkdir many; cd many; seq 2000 | xargs touch");
      const taking = driver.snapshot?.(id, signal()).catch((error) => error.code);
      await driver.delete(id, signal());
      const outcome = await taking;
      if (outcome !== "SANDBOX_GONE") {
        expect(await sh((await create({ snapshotId: outcome })).id, "ls many | wc -l")).toBe("2000");
      }
      expect(traces(id)).toEqual([]);
    });

    it.concurrent("tells a sandbox of another home from one that is gone", async () => {
      const { id } = await create();
      const elsewhere = namespacesDriver({ home: join(scratch, "elsewhere") });
      await expect(elsewhere.delete(id, signal())).rejects.toMatchObject({ code: "PROVIDER_MISMATCH", effect: "none" });
      await expect(elsewhere.get(id, signal())).rejects.toMatchObject({ code: "PROVIDER_MISMATCH" });
      expect(await elsewhere.place(signal())).not.toBe(await driver.place(signal()));

      fs.symlinkSync(home, join(scratch, "alias"));
      const alias = namespacesDriver({ home: join(scratch, "alias") });
      expect(await alias.place(signal())).toBe(await driver.place(signal()));
      await alias.delete(id, signal());
      expect([await alias.get(id, signal()), await driver.get(id, signal())]).toEqual([undefined, undefined]);
    });

    it.concurrent("loses no request while its shells are being killed", async () => {
      const { id } = await create();
      const killer =
        "setsid sh -c 'while [ ! -e stop ]; do kill -9 -1; sleep 0.001; done' >/dev/null 2>&1 </dev/null &";
      await sh(id, killer).catch(() => {});
      // A request that is lost with its reader would hang, and not fail.
      for (let call = 0; call < 30; call++) {
        await sh(id, ":").catch((error) => expect(error.message).toMatch(/ended before it had answered/));
      }
      fs.writeFileSync(join(folderOf(id), "files/workspace/stop"), "");
      await eventually(async () => expect(await sh(id, "echo up")).toBe("up"));
    });

    it.concurrent("leaves alone a record that a later release wrote", async () => {
      fs.mkdirSync(folderOf("later"), { recursive: true });
      fs.writeFileSync(join(folderOf("later"), "record.json"), '{"version":2}');
      expect(await driver.get("later", signal())).toBeUndefined();
      expect(fs.existsSync(folderOf("later"))).toBe(true);
    });

    it.concurrent("carries bulk and half-closes through a port, for many visitors at once", async () => {
      const { id } = await create({ ports: [7000] });
      const server = `const hash = () => require("node:crypto").createHash("sha256");
        net.createServer({ allowHalfOpen: true }, (socket) => socket.pipe(hash()).pipe(socket))
        .listen(7000, () => fs.writeFileSync("up", ""))`;
      await sh(id, `node -e '${server}' >/dev/null & until [ -e up ]; do sleep 0.05; done`);
      const { port = 0 } = (await driver.port?.(id, 7000, signal())) ?? {};
      const visit = async (data: Buffer) =>
        expect(await buffer(connect(port, "127.0.0.1").end(data))).toEqual(createHash("sha256").update(data).digest());
      await Promise.all([8_000_000, ...Array(40).keys()].map((size) => visit(randomBytes(size))));
      expect(await driver.port?.(id, 7001, signal())).toBeUndefined();
    });

    it.concurrent.each([
      ["over what the sandbox needs", { path: "/tmp" }, "would hide /tmp"],
      ["in /proc", { path: "/proc/sys" }, "would hide /proc"],
      ["where a system folder has no place", { path: "/usr/share/no-such-folder" }, "/usr is read-only"],
      ["that could change other sandboxes", { hostPath: scratch, readOnly: false }, "move SANDPORT_HOME"],
    ])("refuses a mount %s", async (_, mount, words) => {
      const label = randomBytes(8).toString("hex");
      const mounts = [{ hostPath: "/usr/share", path: "/mnt", readOnly: true, ...mount }];
      await expect(create({ label, mounts })).rejects.toMatchObject({
        code: "INVALID_INPUT",
        effect: "none",
        message: expect.stringContaining(words),
      });
      expect((await driver.find({}, signal())).map((record) => record.label)).not.toContain(label);
    });

    describe("in a mount namespace of the test's own", () => {
      const inNamespace = (script: string, name: string) =>
        startCaller({
          program: bundleCaller(scratch),
          home: join(scratch, name),
          launcher,
          runner: ["unshare", "-Urm", "sh", "-ec", `${script}; exec "$@"`, scratch, process.execPath],
        });

      it("keeps a read-only mount read-only in the mounts below it", async () => {
        fs.mkdirSync(join(scratch, "tree/below"), { recursive: true });
        const caller = inNamespace(
          'mount -t tmpfs -o noexec,nosuid none "$0/tree/below"; : >"$0/tree/below/file"',
          "a",
        );
        const { ref } = await caller.create({ mounts: [{ hostPath: join(scratch, "tree"), path: "/mnt" }] });
        const { stdout } = await caller.run(ref, "ls /mnt/below; touch /mnt/below/new").finally(caller.close);
        expect(stdout).toMatch(/^file\n.*Read-only file system/);
      });

      it("says why and what to do where namespaces are refused", async () => {
        const caller = inNamespace("echo 0 >/proc/sys/user/max_user_namespaces", "b");
        const [availability, error] = await Promise.all([
          caller.availability(),
          caller.create({}).catch((failure) => failure),
        ]);
        await caller.close();
        expect(availability).toMatchObject({ ok: false, remedy: expect.stringContaining("user.max_user_namespaces") });
        expect(error).toMatchObject({ code: "PROVIDER_UNAVAILABLE", message: expect.stringContaining("sysctl") });
        expect(fs.readdirSync(join(scratch, "b/namespaces/sandboxes"))).toEqual([]);
      });
    });
  });
});
