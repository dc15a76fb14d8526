import { SandboxError } from "@sandport/core";
import { type Channel, type ShellStream, shellChannel } from "@sandport/core/driver";
import type { ApiServer } from "../api/api-server.ts";
import type { ExecStream } from "../api/exec-stream.ts";
import { egressError } from "../egress/policy.ts";
import enter from "../generated/enter.ts";
import reachApiServer from "../generated/reach-api-server.ts";
import { CONTAINER, LABELS, podName } from "../pod/names.ts";
import { sight } from "../sandboxes/look-up.ts";
import { goneError, recordOf } from "../sandboxes/record.ts";

/** Only this fixed script travels in an exec's URL, which audit logs keep. Commands go over its standard input. */
const ENTER = reachApiServer + enter;
const LONGEST_GREETING = 100;

export function podChannel(api: ApiServer, id: string): Channel {
  // Gated, because the API server takes writes for a shell that has just died.
  return shellChannel((signal) => openShell(api, id, signal), { sandboxId: id, gated: true });
}

async function openShell(api: ApiServer, id: string, signal: AbortSignal): Promise<ShellStream> {
  // A pod that is being deleted still takes an exec.
  const sighting = await sight(api, id, signal);
  const record = recordOf(sighting);
  if (record.state === "terminated") throw goneError(record);

  const egress = sighting.job?.metadata.labels[LABELS.egress] === "allow" ? "allow" : "deny";
  const stream = await api.exec(podName(id), CONTAINER, ["/bin/sh", "-c", ENTER, "sh", egress], signal);
  const greeting = await firstLine(stream, signal);
  if (greeting === "ready") return stream;
  stream.destroy();
  if (greeting === "unenforced" || greeting === "untestable") throw egressError(greeting);
  const words = stream.ending ?? "the connection closed";
  const message = `No shell could be opened in the pod ${podName(id)}: ${words}.`;
  throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", retryable: true, cause: new Error(words) });
}

async function firstLine(stream: ExecStream, signal: AbortSignal): Promise<string> {
  const abort = (): unknown => stream.destroy();
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  let text = "";
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      text += chunk;
      if (text.endsWith("\n") || text.length > LONGEST_GREETING) break;
    }
  } finally {
    signal.removeEventListener("abort", abort);
  }
  return text.trim();
}
