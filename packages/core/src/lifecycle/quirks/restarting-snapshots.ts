import { newToken } from "../../formats/label.ts";
import type { Workload } from "../../formats/workload-note.ts";
import { type AdaptedDriver, type SnapshotSource, type Steps, wrap } from "../adapted-driver.ts";
import { identifyGuest } from "../ask-guest.ts";
import type { Backend } from "../backend.ts";
import { connectionTo } from "../connections.ts";
import { withHeartbeat } from "../heartbeat.ts";
import { initGuest } from "../init-guest.ts";
import { launchWorkload } from "../workload.ts";
import { noteWorkload, recallWorkload } from "./workload-note.ts";

/** For a backend that stops the machine to take a snapshot. The source is then set up again, as a restore would be. */
export function withRestartingSnapshots(driver: AdaptedDriver, backend: Backend): AdaptedDriver {
  return wrap(driver, {
    // A machine of any age may be half way through such a restart.
    mayBeStarting: () => true,
    meetStranger: async (id, answer) => (answer === "replaced" ? "starting" : driver.meetStranger(id, answer)),
    beforeWorkload: (address, workload, signal) => noteWorkload(backend, address, workload, signal),
    // It heeds no signal, because giving up half way would leave the source unusable.
    async takeSnapshot(source) {
      const workload = await recallWorkload(backend, source.address);
      const snapshot = await driver.takeSnapshot(source, undefined).catch(async (error: unknown) => {
        // The caller needs this error, and learns from the next call if the source could not be saved either.
        await reviveIfRestarted(backend, source, workload).catch(() => {});
        throw error;
      });
      await revive(backend, source, workload);
      return snapshot;
    },
  } satisfies Partial<Steps>);
}

async function reviveIfRestarted(backend: Backend, source: SnapshotSource, workload?: Workload): Promise<void> {
  const identity = await identifyGuest(backend, source.address.id, backend.budgets.readyMs, undefined);
  if (identity === "replaced") await revive(backend, source, workload);
}

async function revive(backend: Backend, source: SnapshotSource, workload?: Workload): Promise<void> {
  const { id, expiresAt, generation: supersedes } = source.address;
  const connection = connectionTo(backend, id);
  await connection.close();
  const setup = { token: newToken(), name: source.name, env: {}, expiresAt, ready: !workload, supersedes };
  const { generation } = await initGuest(backend, id, setup, { signal: undefined });
  const address = { ...source.address, generation };
  source.rebind(address);
  if (!workload) return;
  const guest = connection.guest(generation);
  await withHeartbeat(guest, () => launchWorkload(backend, address, workload, undefined));
  await guest.markReady(undefined);
}
