import type { PortProbe } from "@sandport/core/internal";
import { STREAM_BUDGET } from "../agent/agent-client.ts";
import { beyondProtocol, type Session, type Signal } from "./session.ts";

const PROBE_MS = 5000;

const PROBE = `
{ exec 3<>"/dev/tcp/127.0.0.1/$1" || exec 3<>"/dev/tcp/::1/$1"; } || exit 1
[ -n "$2" ] || exit 0
printf 'GET %s HTTP/1.1\\r\\nHost: localhost:%s\\r\\nConnection: close\\r\\n\\r\\n' "$2" "$1" >&3
read -r _ status _ <&3 && [[ $status == [23]??* ]]`;

/** The protocol has no such operation, so bash makes the connection, where the image has it. */
export async function probePort(session: Session, port: number, httpPath: string, signal: Signal): Promise<PortProbe> {
  const invocation = { command: ["bash", "-c", PROBE, "bash", String(port), httpPath], timeoutMs: PROBE_MS };
  const { ending } = await session.read(
    "probe",
    (attempt) => session.agent.exec(invocation, STREAM_BUDGET, attempt),
    signal,
  );
  if (ending?.t === "error" && ending.code === "spawnFailed") {
    throw beyondProtocol("waiting for a port in an image with no bash", "Wait for a log line or a command");
  }
  return ending?.t === "exit" && ending.code === 0 ? "open" : "closed";
}
