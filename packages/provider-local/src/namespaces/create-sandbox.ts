import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import { planGateway } from "../gateway/plan.ts";
import initScript from "../generated/namespaces-init.ts";
import { encodeUserLabels } from "../user-labels.ts";
import { planCgroup } from "./cgroups/sandbox-cgroup.ts";
import type { Host } from "./host.ts";
import {
  ACTIVITY_PATH,
  type Bind,
  combine,
  HOME,
  type Layout,
  PROGRAMS,
  RUN_FOLDER,
  WORKDIR,
} from "./layout/layout.ts";
import { withMounts } from "./layout/mounts.ts";
import { nodeLayout } from "./layout/node-install.ts";
import { writeRootFolder } from "./layout/root-folder.ts";
import { SYSTEM_PATH, systemLayout } from "./layout/system.ts";
import { gatewayVariables, withGateway } from "./network/gateway-files.ts";
import { restoreSnapshot } from "./snapshots.ts";
import { newSandboxId } from "./state/ids.ts";
import { claimName, releaseName } from "./state/names.ts";
import { ACTIVITY_FILE, DEADLINES, writeRecord } from "./state/records.ts";
import { endSandbox, lookUp } from "./state/sandboxes.ts";
import type { StateFolder } from "./state/state-folder.ts";
import { Supervisor } from "./supervisor.ts";

/** The sandbox's own folders, by their names under `files`. They are on the host's disk, and make up a snapshot. */
const WRITABLE = { workspace: WORKDIR, home: HOME, tmp: "/tmp", "var-tmp": "/var/tmp" };
const CLEAN_UP_MS = 30_000;

export async function createSandbox(host: Host, spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord> {
  const { state, launcher } = host;
  const { label, nameKey, ports, labels, idleTimeoutMs, maxTtlMs = spec.ttlMs } = spec;
  const id = newSandboxId(state);
  const folder = state.path("sandboxes", id);
  const createdAt = Date.now();
  const expiresAt = createdAt + spec.ttlMs;

  const cgroup = planCgroup(id, spec);
  const layout = layoutOf(host, spec, folder, cgroup?.bind);
  const gateway = planGateway(spec);
  const env = {
    PATH: `${PROGRAMS}:${SYSTEM_PATH}`,
    HOME,
    LANG: "C.UTF-8",
    ...(gateway && gatewayVariables(gateway)),
    ...(idleTimeoutMs && { SANDPORT_ACTIVITY_FILE: ACTIVITY_PATH }),
  };
  const launch = launcher.plan({ layout, scratch: folder, env, command: ["/bin/sh", "-c", initScript, "init"] });
  const nameClaim = nameKey && state.path("names", nameKey, id);
  const supervisor = new Supervisor({
    folder,
    nameClaim,
    cgroup: cgroup?.path,
    withGateway: gateway !== undefined,
    launch: [...(cgroup?.enter ?? []), ...launch.argv],
  });
  try {
    await supervisor.held(signal);
    mkdirSync(join(folder, DEADLINES));
    const userLabels = encodeUserLabels(labels);
    writeRecord(folder, {
      version: 1,
      label,
      nameKey,
      createdAt,
      expiresAt,
      ports: [...ports],
      maxTtlMs,
      userLabels,
      cgroup: cgroup?.path,
    });
    if (nameKey) await takeName(state, nameKey, id, signal);
    mkdirSync(join(folder, "files"));
    mkdirSync(join(folder, "empty"));
    if (spec.snapshotId) await restoreSnapshot(host, spec.snapshotId, folder, signal);
    for (const name of Object.keys(WRITABLE)) mkdirSync(join(folder, "files", name), { recursive: true });
    if (idleTimeoutMs) writeActivityFile(folder, new Date(expiresAt));
    cgroup?.make();
    writeRootFolder(join(folder, "root"), layout);
    launch.prepare();
    const start = (): Promise<void> => supervisor.start({ expiresAt, idleTimeoutMs }, signal);
    await (gateway ? withGateway(folder, gateway, start) : start());
    supervisor.letGo();
  } catch (error) {
    supervisor.letGo();
    await endSandbox(state, id, AbortSignal.timeout(CLEAN_UP_MS));
    throw error;
  }
  return { id, state: "running", label, createdAt: new Date(createdAt), expiresAt: new Date(expiresAt), ports, labels };
}

/** Dated ahead, so that the sandbox is not idle before its guest has first touched it. */
function writeActivityFile(folder: string, expiresAt: Date): void {
  writeFileSync(join(folder, ACTIVITY_FILE), "");
  utimesSync(join(folder, ACTIVITY_FILE), expiresAt, expiresAt);
}

function layoutOf({ state, programs }: Host, spec: SandboxSpec, folder: string, cgroup: Bind | undefined): Layout {
  const own = Object.entries(WRITABLE).map(([name, path]) => ({
    hostPath: join(folder, "files", name),
    path,
    readOnly: false,
  }));
  if (spec.idleTimeoutMs) own.push({ hostPath: join(folder, ACTIVITY_FILE), path: ACTIVITY_PATH, readOnly: false });
  if (cgroup) own.push(cgroup);
  const base = combine(systemLayout(), nodeLayout(), {
    binds: [...own, { hostPath: join(folder, "run"), path: RUN_FOLDER, readOnly: true }],
    links: Object.fromEntries(Object.entries(programs).map(([name, target]) => [`${PROGRAMS}/${name}`, target])),
  });
  return withMounts(base, spec.mounts, state.home, join(folder, "empty"));
}

async function takeName(state: StateFolder, nameKey: string, id: string, signal: AbortSignal): Promise<void> {
  while (!claimName(state, nameKey, id)) {
    for (const holder of state.list("names", nameKey)) {
      if (await lookUp(state, holder, signal)) {
        throw new SandboxError("CONFLICT", "A sandbox of that name exists.", { effect: "none", sandboxId: holder });
      }
      releaseName(state, nameKey, holder);
    }
  }
}
