import { messageOf, SandboxError } from "../api/sandbox-error.ts";
import { lastLines } from "../commands/last-lines.ts";
import { withDeadline } from "../delivery/deadline.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import { commandHost, publishedPort } from "../lifecycle/command-host.ts";
import type { Connection } from "../lifecycle/connections.ts";
import { heldConnections } from "../lifecycle/held-connections.ts";

const WORKLOAD_LINES = 50;
/** A report is wanted most when a sandbox hangs, so it does not wait for the usual retries. */
const PATIENCE_MS = 10_000;

/** A text report of every sandbox that this process holds, for a failing test. */
export async function diagnostics(): Promise<string> {
  const reports = await Promise.all(heldConnections().map(report));
  return reports.length > 0 ? reports.join("\n\n") : "This process holds no sandbox.";
}

async function report(connection: Connection): Promise<string> {
  const { backend, id } = connection;
  const lines = await section(connection, "state", async (signal) => {
    const record = await backend.get(id, signal);
    if (!record || record.state === "terminated") return ["state: terminated"];
    return [`image: ${record.image ?? "none"}`, `state: ${record.state}`, await portsLine(connection, record, signal)];
  });
  lines.push(...(await section(connection, "workload", (signal) => workloadLines(connection, signal))));
  return [`Sandbox ${id} (${backend.name})`, ...lines.map((line) => `  ${line}`)].join("\n");
}

function section(
  { backend }: Connection,
  title: string,
  read: (signal: AbortSignal) => Promise<string[]>,
): Promise<string[]> {
  return withDeadline(title, Math.min(PATIENCE_MS, backend.budgets.requestMs), undefined, read).catch(
    (error: unknown) => [
      SandboxError.is(error, "JOB_NOT_FOUND") ? `${title}: none` : `${title}: unavailable. ${messageOf(error)}`,
    ],
  );
}

async function portsLine(
  { backend, id }: Connection,
  { ports = [] }: SandboxRecord,
  signal: AbortSignal,
): Promise<string> {
  const mappings = ports.map(async (guestPort) => {
    const address = await publishedPort(backend, id, guestPort, signal).catch(() => undefined);
    return `${guestPort} -> ${address ? `${address.host}:${address.port}` : "not published"}`;
  });
  return `ports: ${(await Promise.all(mappings)).join(", ") || "none"}`;
}

async function workloadLines(connection: Connection, signal: AbortSignal): Promise<string[]> {
  const { backend, id, address } = connection;
  if (!address) return ["workload: unavailable. The sandbox is paused."];
  const lines = await lastLines(
    commandHost(backend, id, connection.guest(address.generation)),
    "workload",
    WORKLOAD_LINES,
    signal,
  );
  return [lines.length > 0 ? "workload:" : "workload: no output yet", ...lines.map((line) => `  ${line}`)];
}
