import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import initScript from "../generated/namespaces-init.ts";
import { Keeper } from "./keeper.ts";
import type { Launcher } from "./launch/launcher.ts";
import { combine, HOME, type Layout, PROGRAMS, RUN_FOLDER, WORKDIR } from "./layout/layout.ts";
import { withMounts } from "./layout/mounts.ts";
import { nodeLayout } from "./layout/node-install.ts";
import { writeRootFolder } from "./layout/root-folder.ts";
import { SYSTEM_PATH, systemLayout } from "./layout/system.ts";
import { needsGateway, PROXY_ENV, writeGateway } from "./network/gateway-files.ts";
import { restoreSnapshot } from "./snapshots.ts";
import { claimName, releaseName } from "./state/names.ts";
import { writeRecord } from "./state/records.ts";
import { endSandbox, lookUp } from "./state/sandboxes.ts";
import type { StateFolder } from "./state/state-folder.ts";

export interface Host {
  readonly state: StateFolder;
  readonly launcher: Launcher;
  /** Links to put first on PATH, by name. */
  readonly programs: Readonly<Record<string, string>>;
}

/** The sandbox's own folders, by their names under `files`. They are on the host's disk, and make up a snapshot. */
const WRITABLE = { workspace: WORKDIR, home: HOME, tmp: "/tmp" };
const CLEAN_UP_MS = 30_000;

export async function createSandbox(host: Host, spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord> {
  const { state, launcher } = host;
  const { label, nameKey, ports } = spec;
  const id = `ns-${randomBytes(10).toString("hex")}`;
  const folder = state.path("sandboxes", id);
  const createdAt = Date.now();
  const expiresAt = createdAt + spec.ttlMs;

  const layout = layoutOf(host, spec, folder);
  const env = { PATH: `${PROGRAMS}:${SYSTEM_PATH}`, HOME, LANG: "C.UTF-8", ...(spec.egress === "allow" && PROXY_ENV) };
  const launch = launcher.plan({ layout, scratch: folder, env, command: ["/bin/sh", "-c", initScript, "init"] });
  const nameClaim = nameKey && state.path("names", nameKey, id);
  const keeper = new Keeper({ folder, nameClaim, withGateway: needsGateway(spec), launch: launch.argv });
  try {
    await keeper.held(signal);
    writeRecord(folder, { version: 1, label, nameKey, createdAt, expiresAt, ports: [...ports] });
    if (nameKey) await takeName(state, nameKey, id, signal);
    mkdirSync(join(folder, "files"));
    mkdirSync(join(folder, "empty"));
    if (spec.snapshotId) await restoreSnapshot(host, spec.snapshotId, folder, signal);
    else for (const name of Object.keys(WRITABLE)) mkdirSync(join(folder, "files", name));
    writeRootFolder(join(folder, "root"), layout);
    launch.prepare();
    if (needsGateway(spec)) await writeGateway(folder, spec);
    await keeper.start(expiresAt - Date.now(), signal);
    keeper.letGo();
  } catch (error) {
    keeper.letGo();
    await endSandbox(state, id, AbortSignal.timeout(CLEAN_UP_MS));
    throw error;
  }
  return { id, state: "running", label, createdAt: new Date(createdAt), expiresAt: new Date(expiresAt), ports };
}

function layoutOf({ state, programs }: Host, spec: SandboxSpec, folder: string): Layout {
  const own = Object.entries(WRITABLE).map(([name, path]) => ({
    hostPath: join(folder, "files", name),
    path,
    readOnly: false,
  }));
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
