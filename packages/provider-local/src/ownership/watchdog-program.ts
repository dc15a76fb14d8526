import type { Socket } from "node:net";
import { poll } from "@sandport/core/internal";
import * as z from "zod/mini";
import { namespacesIn, sandboxesAt } from "../background/sandboxes.ts";
import { reap } from "./orphans.ts";
import { placementSchema } from "./placement.ts";
import { readRecords } from "./records.ts";

/** What is left after this is the next provider's to end. */
const GIVE_UP_MS = 5 * 60_000;
const ROUND_MS = 60_000;

const watchdogSettings = z.object({ home: z.string(), holder: z.string(), placement: placementSchema });

/** Ends the owner's sandboxes once its lifeline closes. */
export function runWatchdog(settings: unknown, lifeline: Socket): void {
  const { home, holder, placement } = watchdogSettings.parse(settings);

  async function endSandboxes(): Promise<never> {
    setTimeout(() => process.exit(1), GIVE_UP_MS);
    const driver = placement.runtime === "namespaces" ? namespacesIn(home) : sandboxesAt(placement);
    async function endAll(): Promise<true | undefined> {
      const files = (await readRecords(home)).filter((file) => file.holder === holder);
      const done = files.map((file) => reap(driver, file, AbortSignal.timeout(ROUND_MS)).catch(() => false));
      return (await Promise.all(done)).every(Boolean) || undefined;
    }
    process.exit((await poll(endAll, { timeoutMs: GIVE_UP_MS })) ? 0 : 1);
  }

  // A service manager or `killall node` may signal the owner and its watchdog together.
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => {});
  lifeline.on("close", endSandboxes).resume();
}
