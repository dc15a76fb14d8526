import type { PortAddress } from "../api/sandbox.ts";
import type { CommandHost } from "../commands/host.ts";
import type { Guest } from "../driver/guest.ts";
import type { Backend } from "./backend.ts";

export function commandHost(backend: Backend, sandboxId: string, guest: Guest): CommandHost {
  // For a driver that does not say: namespaces relay a port from the sandbox's own loopback, and nothing stronger does.
  const { portsReach = backend.traits.isolation === "namespaces" ? "any" : "outward" } = backend.driver;
  const forwardsPorts = backend.capabilities.ports && portsReach === "outward";
  return {
    sandboxId,
    guest,
    context: backend.context,
    needsOutsideListener: async (guestPort) =>
      forwardsPorts && (await publishedPort(backend, sandboxId, guestPort, undefined)) !== undefined,
  };
}

export function publishedPort(
  backend: Backend,
  id: string,
  guestPort: number,
  signal: AbortSignal | undefined,
): Promise<PortAddress | undefined> {
  return backend.read({ operation: "port", sandboxId: id, signal }, async (deadline) =>
    backend.driver.port?.(id, guestPort, deadline),
  );
}
