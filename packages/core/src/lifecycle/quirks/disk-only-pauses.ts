import { SandboxError } from "../../api/sandbox-error.ts";
import { type AdaptedDriver, type Steps, wrap } from "../adapted-driver.ts";
import type { Backend } from "../backend.ts";
import { connectionTo } from "../connections.ts";

/** For a backend that may resume on another machine. A guest that was not told would take itself for replaced. */
export function withDiskOnlyPauses(driver: AdaptedDriver, backend: Backend): AdaptedDriver {
  return wrap(driver, {
    async beforePause({ id, generation }, signal) {
      const guest = connectionTo(backend, id).guest(generation);
      await guest.notePause?.(signal).catch((error: unknown) => {
        // Another caller came first.
        if (!SandboxError.is(error, "SANDBOX_PAUSED")) throw error;
      });
    },
  } satisfies Partial<Steps>);
}
