import type { CommandHost } from "../commands/commands.ts";
import type { Guest } from "../guest/guest.ts";
import type { Backend } from "../provider/backend.ts";
import type { PortAddress } from "./sandbox.ts";

export function commandHost(backend: Backend, sandboxId: string, guest: Guest): CommandHost {
  // Namespaces relay a port from the sandbox's own loopback. Anything stronger forwards it to an outside interface.
  const forwardsPorts = backend.capabilities.ports && backend.traits.isolation !== "namespaces";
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
