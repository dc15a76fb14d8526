// What programs expect of a container, and what they may do to it. Under runc and runsc alike.
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, sh } from "../../suite/checks.ts";
import { type DockerBackend, scopedProvider } from "./backend.ts";

export const housekeepingCases = [
  pin<DockerBackend>("R3", "the first process outlives signals, and kills by name or by its words", async (t) => {
    const box = await t.provider().create({ files: { note: "kept" } });
    await sh(box, "for signal in HUP INT QUIT TERM USR1 USR2 PIPE ALRM ABRT SEGV; do kill -s $signal 1; done");
    expect(await sh(box, "cat /proc/1/cmdline")).not.toMatch(/sleep|wait|read/);
    await box.run("killall -9 sleep sh").catch((error) => failure(Promise.reject(error), "OUTCOME_UNKNOWN"));
    expect(await sh(t.provider().connect(box.ref), "cat note")).toBe("kept");
  }),

  pin<DockerBackend>("R12", "the hostname resolves, with egress denied or allowed", async (t) => {
    const [denied, allowed] = await Promise.all([t.box(), t.provider().create({ egress: "allow" })]);
    expect(await sh(denied, "hostname -i")).toMatch(/^127\.0\.0\.1\b/);
    expect(await sh(allowed, "hostname -i")).toMatch(/^\d+(\.\d+){3}\b/);
  }),

  pin<DockerBackend>("R12", "/dev/shm holds more than Docker's 64 MiB", async (t) => {
    const [, kibibytes] = (await sh(await t.box(), "df -Pk /dev/shm | tail -n 1")).split(/\s+/);
    expect(Number(kibibytes)).toBe(2048 * 1024);
  }),

  pin<DockerBackend>("R13", "a ref works through a link to the engine's socket", async (t) => {
    const link = join(await t.hostFolder(), "link.sock");
    await symlink(t.backend.engine.host.replace("unix://", ""), link);
    const linked = scopedProvider(t, { host: `unix://${link}` });
    expect(await sh(linked.connect((await t.box()).ref), "echo found")).toBe("found\n");
  }),
];
