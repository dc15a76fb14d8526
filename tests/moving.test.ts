import { randomBytes } from "node:crypto";
import { startAwsEmulator, startGcpEmulator } from "@sandport/emulators";
import { aws } from "@sandport/provider-aws";
import { gcp } from "@sandport/provider-gcp";
import { expect, test, vi } from "vitest";

test.runIf(process.platform === "linux")(
  "a workspace and its env go from a laptop to GCP to AWS, and between copies of the package",
  async () => {
    await using google = await startGcpEmulator();
    await using amazon = await startAwsEmulator();
    vi.resetModules();
    const { local } = await import("@sandport/provider-local");
    // Both are more than one request to either cloud carries.
    const [bytes, long] = [randomBytes(1_500_000), "it's\n".repeat(20_000)];

    await using laptop = await local().create({ env: { A: long, B: long }, files: { "deep/bytes": bytes } });
    await laptop.run("ln -s deep/bytes link; mkdir -m 700 empty");
    await using first = await gcp(google.options).create({ from: laptop });
    await using second = await aws(amazon.options).create({ from: first });
    await using back = await local().create({ from: second });

    expect(Buffer.compare(await back.files.read("link"), bytes)).toBe(0);
    expect((await back.run('stat -c %a empty; printf %s "$A$B"')).stdout === `700\n${long}${long}`).toBe(true);
  },
  300_000,
);
