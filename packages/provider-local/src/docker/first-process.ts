import type { SandboxSpec } from "@sandport/core/driver";
import script from "../generated/docker-first-process.ts";
import type { DockerRuntime } from "./containers.ts";

/** The last word of every sandbox's entrypoint, by which a snapshot's image is known. */
export const ENTRYPOINT_MARK = "sandport";

/** Moves the script into the environment, where `pkill -f` does not match its words. */
const HIDE_SCRIPT = `export SANDPORT_INIT="$0"; set -- -c 'eval "$SANDPORT_INIT"' "$@"`;
/** Busybox's `killall sh` also goes by the first argument, and gVisor would let it end pid 1. */
const RENAME_BUSYBOX = '(exec -a busybox /bin/sh sh -c :) 2>/dev/null && exec -a busybox /bin/sh sh "$@"';

/** What a container runs so that it lasts for `ttlMs`, whatever its image would run. */
export function firstProcess(
  runtime: DockerRuntime,
  { ttlMs, idleTimeoutMs }: SandboxSpec,
): { Entrypoint: string[]; Cmd: string[] } {
  const steps = [HIDE_SCRIPT, ...(runtime === "gvisor" ? [RENAME_BUSYBOX] : []), 'exec /bin/sh "$@"'];
  return {
    Entrypoint: ["/bin/sh", "-c", steps.join("; "), script, ENTRYPOINT_MARK],
    Cmd: [ttlMs, idleTimeoutMs].flatMap((ms) => (ms ? String(Math.ceil(ms / 1000)) : [])),
  };
}
