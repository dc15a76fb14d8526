import { SandboxError } from "../../api/sandbox-error.ts";
import type { Channel } from "../../driver/channel.ts";
import type { Driver } from "../../driver/driver.ts";
import { type AdaptedDriver, type Steps, wrap } from "../adapted-driver.ts";
import type { Backend } from "../backend.ts";
import { type Connection, connectionTo } from "../connections.ts";
import { orphansOf } from "../orphans/orphans.ts";
import { discard } from "../terminate.ts";

/** For a backend that keeps no records, and on which any call boots a machine. */
export function withBootOnCall(
  driver: AdaptedDriver,
  backend: Backend,
  ids: NonNullable<Driver["bootsOnCall"]>,
): AdaptedDriver {
  /** Requests that were neither answered nor refused, and so may yet boot a machine. */
  const unanswered = new WeakMap<Connection, number>();
  const mayComeBack = (id: string): boolean => Boolean(unanswered.get(connectionTo(backend, id)));

  function counting(channel: Channel, id: string): Channel {
    const run: Channel["run"] = async (request, signal) => {
      const connection = connectionTo(backend, id);
      const count = (change: number): unknown => unanswered.set(connection, (unanswered.get(connection) ?? 0) + change);
      count(1);
      try {
        const reply = await channel.run(request, signal);
        count(-1);
        return reply;
      } catch (error) {
        if (SandboxError.is(error) && error.effect === "none") count(-1);
        throw error;
      }
    };
    return wrap(channel, { run });
  }

  const steps: Partial<Steps> = {
    lookUp: undefined,
    findHolders: (nameKey, signal) => backend.find({ nameKey }, signal),
    async meetStranger(id, answer) {
      if (answer === "replaced") return driver.meetStranger(id, answer);
      // Asking booted this machine. One whose id comes from a name is left, as another caller may be creating it.
      if (!ids.idComesFromName(id)) await discard(backend, id);
      return "vacant";
    },
    expiryIn: (record) => ids.lastHeardExpiry?.(record.id) ?? driver.expiryIn(record),
    isShared: (id) => ids.idComesFromName(id),
    mayComeBack,
    // Looking would bring the sandbox back. An id that comes from a name may soon be another sandbox's.
    async confirmDelete(id) {
      if (mayComeBack(id) && !ids.idComesFromName(id)) orphansOf(backend).noteStopped(id);
    },
  };
  const { channel } = driver;
  return wrap(driver, { ...steps, ...(channel && { channel: (id: string) => counting(channel(id), id) }) });
}
