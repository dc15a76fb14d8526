import { unreachableError } from "../../api/state-errors.ts";
import type { SandboxRecord } from "../../driver/driver.ts";
import { decodeLabel } from "../../formats/label.ts";
import { identifyGuest } from "../ask-guest.ts";
import type { Backend } from "../backend.ts";
import { expiryOf, isNeverBooted } from "../examine.ts";
import { initGuest } from "../init-guest.ts";
import { looksUntouched } from "./never-set-up.ts";

/**
 * Whether a sandbox that its create gave up on is nobody's, and will stay so until it is deleted. Throws while that
 * cannot be told.
 */
export async function reserveForDelete(backend: Backend, record: SandboxRecord, signal: AbortSignal): Promise<boolean> {
  const { id, state } = record;
  const label = decodeLabel(backend.context.scope, record.label);
  // A guest that is not sandport's own serves whoever finds it in a list, and cannot say whether anyone has.
  if (!label || !backend.traits.recovery) return false;
  // No handle works before an `init`, and only a name leads another caller to send one.
  if (label.nameKey === undefined || record.failure) return true;
  if (state === "paused") return false;
  if (isNeverBooted(backend, record)) return true;
  if (state !== "running") throw unreachableError(id, "is still starting.");

  let identity = await identifyGuest(backend, id, 0, signal);
  if (identity === "blank" && (await looksUntouched(backend, record, signal))) {
    // `getOrCreate` may be about to take it over. The first `init` decides between the two.
    const { token, name } = label;
    const setup = { token, name, env: {}, expiresAt: expiryOf(backend, record), ready: false, withheld: true } as const;
    identity = await initGuest(backend, id, setup, { signal });
  }
  return typeof identity === "object" && identity.token === label.token && !identity.ready;
}
