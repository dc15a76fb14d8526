import type { GcpOptions } from "@sandport/provider-gcp";
import { type Emulator, type EmulatorOptions, parseEmulatorOptions } from "../bridge/emulator.ts";
import { Machines } from "../bridge/machines.ts";
import { startEmulator } from "../bridge/start-emulator.ts";
import { PROJECT_ID } from "./api/gate.ts";
import { Cloud } from "./cloud.ts";
import { gcpService } from "./service.ts";
import { defaultSwitches, type GcpSwitches } from "./switches.ts";

const RUNTIMES = ["shell", "agent", "plain-agent"] as const;
export type GcpRuntime = (typeof RUNTIMES)[number];

type OptionsFor<R extends GcpRuntime> = GcpOptions & { runtime: R } & (R extends "shell" ? unknown : { image: string });

/** Every custom image is the backing's own, with sandport's agent in it. */
const IMAGE = `us-central1-docker.pkg.dev/${PROJECT_ID}/images/agent:1`;

/** The emulator has no quota on executes unless a switch sets one, so its clients need not hold back. */
const CALLS_PER_SECOND = 10_000;

/** Google Cloud Agent Platform's sandbox API, on loopback. */
export async function startGcpEmulator<const R extends "shell" | "agent" | "plain-agent" = "shell">(
  options?: EmulatorOptions<R>,
): Promise<Emulator<GcpOptions & { runtime: R } & (R extends "shell" ? unknown : { image: string })>> {
  return (await startGcpCloud(options)).emulator;
}

/** The emulator together with its state and its switches. */
export async function startGcpCloud<const R extends GcpRuntime = "shell">(
  options?: EmulatorOptions<R>,
  switches: Partial<GcpSwitches> = {},
): Promise<{ emulator: Emulator<OptionsFor<R>>; cloud: Cloud }> {
  const { runtime = "shell", latencyMs, backing } = parseEmulatorOptions(options, RUNTIMES);
  const machines = new Machines(backing);
  machines.requirePorts();
  const cloud = new Cloud({ ...defaultSwitches(), ...switches }, machines);
  const service = gcpService(cloud);
  const optionsAt = (endpoint: string): OptionsFor<R> =>
    ({
      runtime,
      endpoint,
      project: PROJECT_ID,
      location: "us-central1",
      callsPerSecond: CALLS_PER_SECOND,
      auth: { getAccessToken: async () => cloud.switches.accessToken },
      ...(runtime !== "shell" && { image: IMAGE }),
    }) as OptionsFor<R>;
  return { emulator: await startEmulator({ ...service, options: optionsAt }, { latencyMs }), cloud };
}

/** The variables with which `selectProvider` in another process finds this emulator. */
export async function gcpEmulatorEnv({
  options,
}: Emulator<GcpOptions & { runtime: GcpRuntime; image?: string }>): Promise<Record<string, string>> {
  return {
    SANDPORT_PROVIDER: `gcp:${options.runtime}`,
    SANDPORT_GCP_ENDPOINT: String(options.endpoint),
    SANDPORT_GCP_PROJECT: String(options.project),
    SANDPORT_GCP_LOCATION: String(options.location),
    SANDPORT_GCP_ACCESS_TOKEN: String(await options.auth?.getAccessToken()),
    ...(options.image && { SANDPORT_GCP_IMAGE: options.image }),
  };
}
