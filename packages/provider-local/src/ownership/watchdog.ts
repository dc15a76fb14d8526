import { randomBytes } from "node:crypto";
import { SandboxError } from "@sandport/core";
import { startInBackground } from "../background/start.ts";
import type { Placement } from "./placement.ts";

const running = new Map<string, Promise<string>>();

/**
 * Gives the holder's name of a watchdog that is already watching. A process has one for each home and backend.
 */
export function watchdogFor(home: string, placement: Placement): Promise<string> {
  const key = JSON.stringify([home, placement]);
  const watchdog: Promise<string> =
    running.get(key) ?? start(home, placement, () => running.get(key) === watchdog && running.delete(key));
  running.set(key, watchdog);
  return watchdog;
}

async function start(home: string, placement: Placement, onEnd: () => unknown): Promise<string> {
  const holder = randomBytes(8).toString("hex");
  await startInBackground("sandport-watchdog", { home, holder, placement }, onEnd).catch((cause: unknown) => {
    const message = `endWithProcess needs a watchdog, and ${process.execPath} could not be started as one.`;
    throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
  });
  return holder;
}
