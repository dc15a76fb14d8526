import type { Capability } from "../api/capability.ts";
import { invalidInput } from "../api/parse-input.ts";
import type { ChannelLimits } from "./channel.ts";
import type { Driver } from "./driver.ts";
import type { DriverContext } from "./driver-context.ts";

const methodsFor: Partial<Record<Capability, readonly (keyof Driver)[]>> = {
  extend: ["extend"],
  pause: ["pause", "resume"],
  ports: ["port"],
  snapshots: ["snapshot", "deleteSnapshot"],
};

/** Below `least` nothing works. Below `promised` much does, and a released driver may rely on that. */
const LIMITS = [
  { field: "scriptBytes", least: 8 * 1024, promised: 48 * 1024 },
  { field: "replyBytes", least: 8 * 1024, promised: 64 * 1024 },
  { field: "callMs", least: 1, promised: 1 },
  { field: "concurrentCalls", least: 2, promised: 4 },
] as const;

/** Refuses a driver that cannot work, before it has made anything. */
export function checkDriver(driver: Driver, context: DriverContext): void {
  if ((driver.channel === undefined) === (driver.guest === undefined)) {
    throw invalidInput(`The driver ${driver.name} must have exactly one of channel and guest.`);
  }
  if (driver.maxLabelLength !== undefined && !(driver.maxLabelLength >= 64)) {
    throw invalidInput(`The driver ${driver.name} must have a maxLabelLength of at least 64.`);
  }
  for (const capability of driver.capabilities) {
    const missing = methodsFor[capability]?.find((method) => driver[method] === undefined);
    if (missing) throw invalidInput(`The driver ${driver.name} claims "${capability}" but has no ${missing} method.`);
  }
  const limits = limitsOf(driver);
  for (const { field, least, promised } of limits ? LIMITS : []) {
    const value = limits?.[field] ?? Number.NaN;
    const message = `The channel of ${driver.name} must have a limits.${field} of at least ${promised}, not ${limits?.[field]}.`;
    if (!(value >= least)) throw invalidInput(message);
    if (value < promised) context.emit({ type: "warning", operation: "defineProvider", message });
  }
}

/** Making a channel sends no request. A driver that makes one only for a sandbox that it knows goes unchecked. */
function limitsOf(driver: Driver): Partial<ChannelLimits> | undefined {
  try {
    const channel = driver.channel?.("not-yet-made");
    channel?.close?.().catch(() => {});
    return channel && (channel.limits ?? {});
  } catch {
    return undefined;
  }
}
