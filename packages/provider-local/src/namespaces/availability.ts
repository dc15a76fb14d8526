import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";
import { whyNoLimits } from "./cgroups/delegation.ts";
import { chooseLauncher } from "./launch/choose-launcher.ts";
import type { LauncherName } from "./launch/launcher.ts";
import { diagnose, type Obstacle } from "./launch/obstacles.ts";
import { runConfined } from "./launch/run-confined.ts";

type Availability = { ok: true; launcher: LauncherName } | ({ ok: false } & Obstacle);

/** Whether namespaces can start here, found out by running `true` in them. Never throws. */
export async function checkNamespaces(only?: LauncherName): Promise<Availability> {
  let scratch: string | undefined;
  try {
    const launcher = await chooseLauncher(only);
    scratch = await realpath(await mkdtemp(join(tmpdir(), "sandport-check-")));
    const task = { command: ["true"], binds: [], scratch };
    const { ok, errors } = await runConfined(launcher, task, AbortSignal.timeout(30_000));
    return ok ? { ok, launcher: launcher.name } : { ok, ...diagnose(errors) };
  } catch (error) {
    const known = SandboxError.is(error, "PROVIDER_UNAVAILABLE");
    return { ok: false, ...(known ? (error.cause as Obstacle) : diagnose(messageOf(error))) };
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}

/** The protections that sandboxes go without on this machine, each with its cause and remedy. */
export async function namespacesWarnings(only?: LauncherName): Promise<string[]> {
  const { unfiltered } = await chooseLauncher(only);
  const noLimits = whyNoLimits();
  return [
    ...(unfiltered ? [`Commands run with no seccomp filter, and can use your keyrings. ${unfiltered}`] : []),
    ...(noLimits ? [`Sandboxes cannot be given CPU or memory limits. ${noLimits}`] : []),
  ];
}
