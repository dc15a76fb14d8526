import type { Channel } from "../drivers/channel.ts";
import type { DriverContext } from "../drivers/driver-context.ts";
import type { SandboxState } from "../sandbox/sandbox.ts";
import type { Guest } from "./guest.ts";

export interface ShellGuestOptions {
  readonly id: string;
  readonly providerName: string;
  readonly context: DriverContext;
  readonly channel: Channel;
  /** Asks the backend, once, when a failure may mean that the sandbox has ended or is paused. */
  lookUp(signal: AbortSignal | undefined): Promise<SandboxState>;
  /** A call for a generation found a machine with no guest. The call fails as SANDBOX_GONE once this has settled. */
  onBlank?(): Promise<void>;
}

/** One for each sandbox: it shares the channel among all handles, and gives each the guest of its own generation. */
export function shellGuest(_options: ShellGuestOptions): (generation?: string) => Guest {
  throw new Error("in progress");
}
