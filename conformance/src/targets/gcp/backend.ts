import type { SandboxProvider } from "@sandport/core";
import type { Emulator } from "@sandport/emulators";
import {
  type ContainerAnswer,
  type GcpCloud,
  type GcpRuntime,
  type GcpSwitches,
  startGcpCloud,
} from "@sandport/emulators/internal";
import { type GcpOptions, gcp } from "@sandport/provider-gcp";
import type { AnyProvider, AnySandbox, Backend } from "../../suite/backend.ts";
import type { Trial } from "../../suite/trial.ts";
import { gcpEgress } from "../egress-rules.ts";
import { type PortableOptions, portableGcp } from "./child.ts";

/** The JSON that the server in a sandbox is sent. */
export type Sent = Record<string, unknown>;
type Answer = ContainerAnswer | undefined;
export type Script = (sent: Sent, forward: () => Promise<Answer>) => Answer | Promise<Answer>;

export interface GcpBackend extends Backend {
  readonly runtime: GcpRuntime;
  readonly emulator: Emulator<GcpOptions>;
  readonly cloud: GcpCloud;
  /** By sandbox id. */
  readonly scripts: Map<string, Script>;
}

function backendFor(options: PortableOptions): Backend {
  return {
    provider: (common) => portableGcp({ ...options, ...common }),
    child: { module: new URL("./child.ts", import.meta.url).href, export: "portableGcp", options },
  };
}

export async function openEmulated(runtime: GcpRuntime, backing?: SandboxProvider): Promise<GcpBackend> {
  const scripts = new Map<string, Script>();
  const container: GcpSwitches["container"] = async ({ sandboxId, body }, forward) => {
    const script = scripts.get(sandboxId);
    return script ? script(JSON.parse(body.toString()), forward) : forward();
  };
  const { emulator, cloud } = await startGcpCloud({ runtime, backing }, { container });
  const backend = backendFor({ ...emulator.options, auth: undefined, accessToken: cloud.switches.accessToken });
  return {
    ...backend,
    runtime,
    emulator,
    cloud,
    scripts,
    unenforced: ["resources", "egress"],
    egressOf: async (id) => gcpEgress(cloud, id),
    close: emulator.close,
  };
}

export async function openLive(runtime: GcpRuntime): Promise<Backend> {
  const setting = (name: string): string | undefined => process.env[`SANDPORT_GCP_${name}`] || undefined;
  return backendFor({
    runtime,
    project: setting("PROJECT"),
    location: setting("LOCATION"),
    engine: setting("ENGINE"),
    endpoint: setting("ENDPOINT"),
    accessToken: setting("ACCESS_TOKEN"),
    ...(runtime !== "shell" && { image: setting("IMAGE") }),
  });
}

/** Puts `script` between the relay and one sandbox's server for the rest of the case. Gives all that is sent. */
export function intercept(t: Trial<GcpBackend>, box: AnySandbox, script: Script = (_, forward) => forward()): Sent[] {
  const log: Sent[] = [];
  t.backend.scripts.set(box.id, (sent, forward) => {
    log.push(sent);
    return script(sent, forward);
  });
  const installed = t.backend.scripts.get(box.id);
  t.defer(() => t.backend.scripts.get(box.id) === installed && t.backend.scripts.delete(box.id));
  return log;
}

export function answer(body: string | object, status = 200): ContainerAnswer {
  return { status, body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)) };
}

export interface OwnCloud {
  readonly emulator: Emulator<GcpOptions>;
  readonly cloud: GcpCloud;
  readonly provider: AnyProvider;
  count(operation: string): number;
}

/** An emulator for one case, which may then count its requests and turn its switches while others run. */
export async function ownCloud(
  t: Trial<GcpBackend>,
  switches: Partial<GcpSwitches> = {},
  options: GcpOptions = {},
): Promise<OwnCloud> {
  const { emulator, cloud } = await startGcpCloud({ runtime: t.backend.runtime }, switches);
  t.defer(emulator.close);
  const provider = gcp({ ...(emulator.options as GcpOptions), ...options }) as unknown as AnyProvider;
  t.defer(() => provider.close());
  const count = (wanted: string): number => emulator.requests.filter(({ operation }) => operation === wanted).length;
  return { emulator, cloud, provider, count };
}
