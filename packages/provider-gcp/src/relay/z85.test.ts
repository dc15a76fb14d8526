import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { startGcpCloud } from "@sandport/emulators/internal";
import { expect, test } from "vitest";
import { describeUnless, missingProgram } from "../../../../tests/support/requirements.ts";
import { gcp } from "../gcp.ts";
import { printAsZ85, Z85Check } from "./z85.ts";

describeUnless(missingProgram("basenc"), "bytes as Z85", () => {
  test("come back as they were, whatever their length", () => {
    const inputs = [0, 1, 2, 3, 4, 5, 4097].flatMap((length) => [randomBytes(length), Buffer.alloc(length, 0xff)]);
    const script = inputs.map(printAsZ85).join("\n");
    expect(execFileSync("sh", { input: script })).toEqual(Buffer.concat(inputs));
  });

  test("fill a request to gcp:shell with over 102,000 bytes, and are still compressed", async () => {
    await using emulator = (await startGcpCloud()).emulator;
    let pieces = 0;
    const onEvent = ({ type, operation }) => type === "request" && operation === "stage" && pieces++;
    await using provider = gcp({ ...emulator.options, onEvent });
    await using box = await provider.create();
    const data = randomBytes(10 * 102_000 + 1);
    await box.files.write("noise", data);
    await box.files.write("zeros", Buffer.alloc(data.length));
    expect([pieces, data.equals(await box.files.read("noise"))]).toEqual([10, true]);
  });

  test("arrive once and in order, though their requests are lost, late or repeated", async () => {
    await using emulator = (await startGcpCloud()).emulator;
    await using provider = gcp(emulator.options);
    await using box = await provider.create();
    const job = await box.start("cat >heard", { openStdin: true });
    const [file, input] = [randomBytes(500_001), randomBytes(20_003)];
    const faults = ["drop-request", "drop-reply", "late-request", "duplicate-request"] as const;
    for (const fault of faults) emulator.inject(fault);
    await box.files.write("noise", file);
    for (const fault of faults) {
      emulator.inject(fault);
      await job.write(input);
    }
    await job.closeStdin();
    await job.wait();
    expect(file.equals(await box.files.read("noise"))).toBe(true);
    expect(Buffer.concat(faults.map(() => input)).equals(await box.files.read("heard"))).toBe(true);
  });
});

test("an image without basenc is not taken to have it", () => {
  const check = new Z85Check();
  check.learn(execFileSync("sh", ["-c", `PATH=/nowhere; { ${check.script}; } 2>&1; :`], { encoding: "utf8" }));
  expect(check.found).toBe(false);
});
