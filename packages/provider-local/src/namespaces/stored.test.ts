// What 0.1.0 left under a home keeps opening.
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { describeUnless } from "../../../../tests/support/requirements.ts";
import { openFolder } from "../../test/namespaces/caller.ts";
import { missingFor } from "../../test/namespaces/variants.ts";
import { local } from "../local.ts";
import { namespacesDriver } from "./driver.ts";

const sample = (name) => fileURLToPath(new URL(`../../test/namespaces/0.1.0/${name}`, import.meta.url));
const signal = new AbortController().signal;
const OLD_ID = "ns-0123456789abcdef0123";

function setUp() {
  const home = openFolder();
  const driver = namespacesDriver({ home });
  onTestFinished(async () => {
    await Promise.all((await driver.find({}, signal)).map(({ id }) => driver.delete(id, signal)));
    rmSync(home, { recursive: true });
  });
  const folderOf = (id) => join(home, "namespaces/sandboxes", id);
  const create = (spec) => driver.create({ label: "new", ttlMs: 300_000, ports: [], mounts: [], ...spec }, signal);
  const sh = async (id, script) =>
    String(await driver.channel(id).run({ operation: "test", script, timeoutMs: 60_000 }, signal));
  /** A live sandbox under the id and the record that 0.1.0 would have given it. */
  async function createOld() {
    renameSync(folderOf((await create({})).id), folderOf(OLD_ID));
    cpSync(sample("record.json"), join(folderOf(OLD_ID), "record.json"));
  }
  return { home, driver, folderOf, create, createOld, sh };
}

describeUnless(missingFor({}), "from 0.1.0", () => {
  it("a snapshot restores, with an empty /var/tmp", async () => {
    const { home, create, sh } = setUp();
    cpSync(sample("snapshot"), join(home, "namespaces/snapshots/snap-old"), { recursive: true });
    const { id } = await create({ snapshotId: "snap-old" });
    expect(await sh(id, "cat kept.txt ~/kept.txt /tmp/kept.txt; touch /var/tmp/new; ls -A /var/tmp")).toBe(
      "in workspace\nin home\nin tmp\nnew\n",
    );
  });

  it("a sandbox cannot be extended, since its supervisor would not follow", async () => {
    const { driver, createOld } = setUp();
    await createOld();
    await expect(driver.extend(OLD_ID, { ttlMs: 60_000, maxTtlMs: 60_000 }, signal)).rejects.toMatchObject({
      code: "UNSUPPORTED",
      message: expect.stringContaining("from: sandbox"),
    });
  });

  it("a sandbox is found, used and ended", async () => {
    const { home, driver, folderOf, createOld, sh } = setUp();
    await createOld();
    expect(await driver.get(OLD_ID, signal)).toEqual({
      id: OLD_ID,
      state: "running",
      label: "sp1-981414757f-a265f2aa1b587944",
      createdAt: new Date(1_790_000_000_000),
      expiresAt: new Date("2100-01-01"),
      ports: [8000],
    });
    expect(await sh(OLD_ID, "echo up")).toBe("up\n");
    await local({ runtime: "namespaces", home }).terminate(OLD_ID);
    expect(existsSync(folderOf(OLD_ID))).toBe(false);
  });

  it("the record of an owner from before a reboot ends its sandbox", async () => {
    const { home, folderOf, createOld } = setUp();
    await createOld();
    const path = join(home, "owners/00c0ffee00c0ffee-a265f2aa1b587944.json");
    mkdirSync(join(home, "owners"));
    writeFileSync(path, readFileSync(sample("owner.json"), "utf8").replace("laptop", hostname()));
    await local({ runtime: "namespaces", home }).list();
    expect([existsSync(path), existsSync(folderOf(OLD_ID))]).toEqual([false, false]);
  });
});
