import type { DriverContext } from "../driver/driver-context.ts";
import type { Guest } from "../driver/guest.ts";

/** The sandbox that commands run in. */
export interface CommandHost {
  readonly sandboxId: string;
  readonly guest: Guest;
  readonly context: DriverContext;
  /** Whether the host reaches this guest port from outside, so that a server on the guest's loopback alone is missed. */
  needsOutsideListener?(guestPort: number): Promise<boolean>;
}
