import { gcpSandbox } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, sh } from "../../suite/checks.ts";
import { type GcpBackend, ownCloud } from "./backend.ts";

export const restoreCases = [
  pin<GcpBackend>("P3", "a restore whose calls reach its source is refused, and the source is unharmed", async (t) => {
    const warnings: string[] = [];
    const { provider, cloud, emulator } = await ownCloud(
      t,
      { restoresReachSource: true },
      { onEvent: ({ type, message }) => void (type === "warning" && warnings.push(message)) },
    );
    const source = await provider.create();
    const snapshot = await source.snapshot();
    await sh(source, "mkfifo gate");
    const job = await source.start("read -r _ <gate; echo alive");

    const refuse = () => failure(provider.create({ snapshot }), "PROVIDER_UNAVAILABLE", { effect: "none" });
    expect((await refuse()).message).toContain(source.id);
    emulator.inject("drop-reply", { operation: "create" });
    await refuse();
    expect(emulator.sandboxIds()).toEqual([source.id]);
    await sh(source, "echo >gate");
    expect(await job.wait()).toMatchObject({ exitCode: 0, stdout: "alive\n" });

    cloud.switches.restoresReachSource = false;
    expect(await sh(await provider.create({ snapshot }), "ls -A")).toBe("");
    expect([await sh(source, "ls -A"), warnings]).toEqual(["gate\n", []]);

    gcpSandbox(cloud, source.id).refusalsLeft = Number.POSITIVE_INFINITY;
    await provider.create({ snapshot });
    expect(warnings).toEqual([expect.stringContaining("Could not check")]);
  }),
];
