import type { Driver } from "../../driver/driver.ts";
import { decodeLabel } from "../../formats/label.ts";
import { type AdaptedDriver, type Steps, wrap } from "../adapted-driver.ts";
import type { Backend } from "../backend.ts";
import { requestSnapshot } from "../snapshot.ts";
import { waitUntilGone } from "../terminate.ts";
import { withBootOnCall } from "./boot-on-call.ts";
import { withDiskOnlyPauses } from "./disk-only-pauses.ts";
import { withRestartingSnapshots } from "./restarting-snapshots.ts";
import { withTwins } from "./twins.ts";

/** The one place that asks about a driver's quirks. `backend` is still being made, so it is only kept for later. */
export function adaptDriver(driver: Driver, backend: Backend): AdaptedDriver {
  let adapted: AdaptedDriver = wrap(driver, plainSteps(backend));
  if (driver.mayMakeTwins) adapted = withTwins(adapted, backend);
  if (driver.traits.snapshotRestartsWorkload) adapted = withRestartingSnapshots(adapted, backend);
  if (driver.traits.pauseKeepsProcesses === false) adapted = withDiskOnlyPauses(adapted, backend);
  if (driver.bootsOnCall) adapted = withBootOnCall(adapted, backend, driver.bootsOnCall);
  return adapted;
}

function plainSteps(backend: Backend): Steps {
  return {
    lookUp: (id, signal) => backend.statusOf(id, signal),
    async findHolders(nameKey, signal) {
      const records = await backend.find({ nameKey }, signal);
      return records.filter(({ label }) => decodeLabel(backend.context.scope, label)?.nameKey === nameKey);
    },
    mayBeStarting: ({ createdAt }) => !createdAt || Date.now() - createdAt.getTime() < backend.budgets.readyMs,
    meetStranger: async (_, answer) => (answer === "blank" ? "blank" : "gone"),
    expiryIn: ({ expiresAt }) => expiresAt,
    isShared: () => false,
    afterCreate: async () => {},
    beforeWorkload: async () => {},
    beforePause: async () => {},
    takeSnapshot: ({ address }, signal) => requestSnapshot(backend, address.id, signal),
    mayComeBack: () => false,
    confirmDelete: (id, signal) => waitUntilGone(backend, id, signal),
  };
}
