import { messageOf, withDeadline } from "@sandport/core/internal";
import type { DockerRuntime } from "./docker/containers.ts";
import { Engine } from "./docker/engine/engine.ts";
import { findEngine } from "./docker/engine/find-engine.ts";
import { checkEngineFits } from "./docker/engine-fit.ts";
import { locateSdk } from "./microsandbox/locate-sdk.ts";
import { loadSdk } from "./microsandbox/sdk.ts";
import { checkNamespaces } from "./namespaces/availability.ts";

const ENGINE_TIMEOUT_MS = 30_000;

/** Why a runtime cannot start here and what to do about it, as far as one look tells. It pulls and boots no image. */
export async function runtimeProblem(
  runtime: "namespaces" | DockerRuntime | "microsandbox",
  options: { host?: string | undefined } = {},
): Promise<string | undefined> {
  try {
    if (runtime === "namespaces") {
      const availability = await checkNamespaces();
      return availability.ok ? undefined : `${availability.reason} ${availability.remedy}`;
    }
    await (runtime === "microsandbox" ? loadSdk(locateSdk()) : checkEngine(runtime, options.host));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function checkEngine(runtime: DockerRuntime, host: string | undefined): Promise<void> {
  const engine = new Engine(() => findEngine(host));
  await withDeadline("a request to the Docker engine", ENGINE_TIMEOUT_MS, undefined, async (signal) => {
    await engine.kind(signal);
    await checkEngineFits(engine, runtime, { mounts: [], ports: [] }, signal);
  }).finally(() => engine.close());
}
