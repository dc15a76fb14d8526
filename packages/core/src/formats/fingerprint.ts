// A stored format: live sandboxes keep it with each keyed job's verdict.
import { createHash } from "node:crypto";
import type { Command } from "../api/command.ts";

export interface KeyedCommand {
  readonly command: Command;
  readonly cwd?: string | undefined;
  readonly env: Readonly<Record<string, string | null>>;
  readonly stdin?: Uint8Array | undefined;
}

/** What two calls with one key must agree on. */
export function fingerprint({ command, cwd, env, stdin }: KeyedCommand): string {
  const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
  const hash = createHash("sha256").update(JSON.stringify([command, cwd ?? null, variables]));
  return hash
    .update(stdin ?? "")
    .digest("hex")
    .slice(0, 32);
}
