import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { describeUnless } from "../../../../tests/support/requirements.ts";
import { missingFor } from "../../test/namespaces/variants.ts";
import { scratchFolder } from "../../test/scratch.ts";
import { local } from "../local.ts";
import { namespacesDriver } from "../namespaces/driver.ts";
import { reap } from "./orphans.ts";
import { currentOwner, hasDied } from "./owner.ts";
import { confirmRecord, readRecords, writeRecord } from "./records.ts";

const self = await currentOwner();
const dead = { ...self, pid: spawnSync("true").pid };
const signal = new AbortController().signal;

const recordOf = (changes: object = {}) => ({
  version: 1,
  owner: dead,
  runtime: "namespaces",
  backend: "",
  token: randomBytes(8).toString("hex"),
  writtenAt: Date.now(),
  ...changes,
});

describeUnless(missingFor({}), "on Linux", () => {
  it.each([
    ["this process", self, false],
    ["one that has ended", dead, true],
    ["one whose pid was given out again", { ...self, startTime: "1" }, true],
    ["one from before a reboot", { ...self, boot: "earlier" }, true],
    ["one on another machine", { ...dead, boot: "other", host: "other" }, false],
    ["one in another pid namespace", { ...dead, pidNamespace: "pid:[1]" }, false],
  ])("knows whether an owner has died: %s", async (_, owner, died) => {
    expect(await hasDied(owner, self)).toBe(died);
  });

  it("keeps the record of a sandbox that has outlived its first expiry", async () => {
    const home = scratchFolder();
    const provider = local({ home });
    await using extended = await provider.create({ ttlMs: 120_000, endWithProcess: true });
    await local({ home }).connect(extended.ref).extend(3_600_000);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await using _next = await provider.create({ endWithProcess: true });
    expect(await readRecords(home)).toHaveLength(2);
  });

  it("takes a zombie for dead", async () => {
    const parent = spawn("sh", ["-c", "exec 3<&0; read -r _ <&3 & echo $!; exec sleep 100"]);
    onTestFinished(() => void parent.kill());
    const pid = Number((await once(parent.stdout, "data"))[0]);
    const owner = { ...self, pid, startTime: "" };
    expect(await hasDied(owner, self)).toBe(false);
    await vi.waitFor(() => expect(readFileSync(`/proc/${parent.pid}/comm`, "utf8")).toBe("sleep\n"), 30_000);
    parent.stdin.end();
    await vi.waitFor(async () => expect(await hasDied(owner, self)).toBe(true), 30_000);
    expect(existsSync(`/proc/${pid}`)).toBe(true);
  });

  it("ends a dead owner's sandbox, and none whose record it cannot vouch for", async () => {
    const home = scratchFolder();
    const driver = namespacesDriver({ home });
    async function owned(changes?: object) {
      const record = recordOf(changes);
      const { token } = record;
      const { id } = await driver.create({ label: token, token, ttlMs: 120_000, ports: [], mounts: [] }, signal);
      onTestFinished(() => driver.delete(id, signal));
      return { id, path: await confirmRecord(await writeRecord(home, "0", record)) };
    }
    const [orphan, halfWritten, ...others] = await Promise.all(
      [{}, {}, { owner: self }, { runtime: "docker" }, { backend: "elsewhere" }, { version: 2 }].map(owned),
    );
    truncateSync(halfWritten.path, 40);

    await local({ runtime: "namespaces", home }).list();
    const kept = [halfWritten, ...others];
    expect((await driver.find({}, signal)).map(({ id }) => id).sort()).toEqual(kept.map(({ id }) => id).sort());
    expect(kept.filter(({ path }) => !existsSync(path))).toEqual([]);
    expect(existsSync(orphan.path)).toBe(false);
  });

  it("makes no sandbox without its record, and keeps no record without its sandbox", async () => {
    const home = scratchFolder({ owners: "in the way" });
    const provider = local({ runtime: "namespaces", home });
    await expect(provider.create({ endWithProcess: true })).rejects.toMatchObject({
      effect: "none",
      message: expect.stringContaining("SANDPORT_HOME"),
    });
    expect(await provider.list()).toEqual([]);

    rmSync(join(home, "owners"));
    const box = await provider.create({ endWithProcess: true });
    expect(await readRecords(home)).toMatchObject([{ pending: false, record: { owner: self, runtime: "namespaces" } }]);
    await box.terminate();
    expect(readdirSync(join(home, "owners"))).toEqual([]);
  });
});

it("keeps the record of a create that an engine may still carry out", async () => {
  const home = scratchFolder();
  const record = recordOf({ runtime: "docker" });
  await writeRecord(home, "0", record);
  const [file] = await readRecords(home);
  const sandboxes = [{ id: "bystander", label: "other" }];
  const driver = { find: async () => sandboxes, delete: vi.fn() };

  expect(await reap(driver, file, signal)).toBe(false);
  expect(existsSync(file.path)).toBe(true);
  sandboxes.push({ id: "late", label: `sp1-${record.token}` });
  expect(await reap(driver, file, signal)).toBe(true);
  expect(driver.delete.mock.calls).toEqual([["late", signal]]);
  expect(existsSync(file.path)).toBe(false);
});
