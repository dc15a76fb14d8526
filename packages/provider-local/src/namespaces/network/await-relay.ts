import { existsSync } from "node:fs";
import { join } from "node:path";
import { poll } from "@sandport/core/internal";
import { hasReader, REQUEST_PIPE } from "../state/pipes.ts";
import { RELAY_PIPE, SETTINGS_PIPE } from "./addresses.ts";

const RESTART_MS = 5000;

/** After `kill -9 -1` the relay takes a moment to come back, and a command that began meanwhile would find no proxy. */
export async function awaitRelay(folder: string, signal: AbortSignal): Promise<void> {
  const isUnread = (pipe: string): boolean => existsSync(pipe) && !hasReader(pipe);
  const isRestarting = (): boolean =>
    isUnread(join(folder, "run", RELAY_PIPE)) &&
    !isUnread(join(folder, SETTINGS_PIPE)) &&
    hasReader(join(folder, REQUEST_PIPE));
  await poll(async () => (isRestarting() ? undefined : true), { timeoutMs: RESTART_MS, maxIntervalMs: 50, signal });
}
