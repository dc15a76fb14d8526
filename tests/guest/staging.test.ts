// A large write where input is direct: its pieces go into one file, which is renamed into place if that is safe.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "sandport/local";
import { expect, onTestFinished, test } from "vitest";
import { faults } from "../../conformance/src/faults/faults.ts";
import { tap } from "../../conformance/src/faults/tap.ts";
import { expectBytes, failure, sh } from "../../conformance/src/suite/checks.ts";
import { describeUnless } from "../support/requirements.ts";

const BYTES = randomBytes(9 * 1024 * 1024);
const STAGED = "/var/tmp/.sandport-*/*/spool/*.0";

/** `meet` carries each piece, and is told how many came before it. */
async function setUp(meet) {
  const home = mkdtempSync(join(tmpdir(), "sandport-"));
  let pieces = 0;
  const carry = (call) => (call.operation === "stage-at" ? meet(call, pieces++) : call.send());
  const box = await tap(local({ runtime: "namespaces", home }), { carry }).provider.create();
  onTestFinished(async () => {
    await box.terminate();
    rmSync(home, { recursive: true, force: true });
  });
  return box;
}

describeUnless(process.platform === "linux" ? undefined : "Linux", "a large write", () => {
  test.each([
    ["is renamed into place", undefined, true],
    ["is copied if a try failed, which may still be writing", "race-request", false],
  ])("%s", { timeout: 300_000 }, async (_, fault, renamed) => {
    let staged = "";
    const box = await setUp(async (call, index) => {
      if (index !== 1) return call.send();
      // The link keeps the inode's number from being used again.
      staged = await sh(box, `ln ${STAGED} /var/tmp/staged; stat -c %i /var/tmp/staged`);
      return fault ? faults[fault](call) : call.send();
    });
    await box.files.write("/var/tmp/file", BYTES);
    expectBytes(await box.files.read("/var/tmp/file"), BYTES);
    expect((await sh(box, "stat -c %i /var/tmp/file")) === staged).toBe(renamed);
  });

  test.each([
    ["its first piece is removed", `rm ${STAGED}`, "FILE_NOT_FOUND", "ENOENT"],
    ["the disk fills", `ln -sf /dev/full ${STAGED}`, "GUEST_REFUSED", "ENOSPC"],
  ])("fails and keeps the old file if %s", { timeout: 300_000 }, async (_, mishap, code, errno) => {
    const box = await setUp(async (call, index) => {
      const reply = await call.send();
      if (index === 0) await sh(box, mishap);
      return reply;
    });
    await box.files.write("file", "old");
    await failure(box.files.write("file", BYTES), code, { effect: "none", errno });
    expect(await box.files.readText("file")).toBe("old");
  });
});
