import type { Backend } from "../provider/backend.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import { initGuest } from "./create.ts";
import { newToken } from "./label.ts";
import { probe } from "./probe.ts";
import { takeSnapshot } from "./snapshot.ts";
import { launchWorkload, type Workload } from "./workload.ts";
import { recallWorkload } from "./workload-record.ts";

export interface SnapshotSource {
  readonly address: SandboxAddress;
  readonly name: string | undefined;
  /** Told the new generation as soon as there is one. */
  rebind(address: SandboxAddress): void;
}

/**
 * For a backend that stops the machine to take a snapshot. The source is then set up again, as a restore would be.
 * It takes no signal, because giving up half way would leave the source unusable.
 */
export async function takeRestartingSnapshot(backend: Backend, source: SnapshotSource): Promise<string> {
  const { id } = source.address;
  const workload = await recallWorkload(backend, source.address);
  const snapshot = await takeSnapshot(backend, id, undefined).catch(async (error: unknown) => {
    // The caller needs this error, and learns from the next call if the source could not be saved either.
    await reviveIfRestarted(backend, source, workload).catch(() => {});
    throw error;
  });
  await revive(backend, source, workload);
  return snapshot;
}

async function reviveIfRestarted(backend: Backend, source: SnapshotSource, workload?: Workload): Promise<void> {
  const asking = { operation: "identify", id: source.address.id, budgetMs: backend.budgets.readyMs } as const;
  const identity = await probe(backend, { ...asking, signal: undefined }, (guest, deadline) =>
    guest.identify(deadline),
  );
  if (identity === "replaced") await revive(backend, source, workload);
}

async function revive(backend: Backend, source: SnapshotSource, workload?: Workload): Promise<void> {
  const { id, expiresAt, generation: supersedes } = source.address;
  const connection = backend.connections.open(id);
  await connection.close();
  const setup = { token: newToken(), name: source.name, env: {}, expiresAt, ready: !workload, supersedes };
  const { generation } = await initGuest(backend, id, setup, backend.budgets.readyMs, undefined);
  const address = { ...source.address, generation };
  source.rebind(address);
  if (!workload) return;
  await launchWorkload(backend, address, workload, undefined);
  await connection.guest(generation).markReady(undefined);
}
