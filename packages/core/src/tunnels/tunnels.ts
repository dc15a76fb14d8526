import * as z from "zod/mini";
import { parseInput } from "../api/parse-input.ts";
import type { PortForward, SandboxBase } from "../api/sandbox.ts";
import { amend, asSandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";
import { goneError } from "../api/state-errors.ts";
import type { CommandHost } from "../commands/host.ts";
import { beyondGuest } from "../commands/terminal.ts";
import { withDeadline } from "../delivery/deadline.ts";
import { fetchThrough } from "./fetch.ts";
import { listenAndForward } from "./forward.ts";
import { Tunnel } from "./tunnel.ts";

const forwardOptions = z.strictObject({
  signal: z.optional(schemas.signal),
  hostPort: z.optional(z.union([z.literal(0), schemas.port], "must be a port from 1 to 65535")),
});

export interface Tunnels {
  readonly methods: Pick<SandboxBase, "fetch" | "forward">;
  /** For a handle that is let go. What is still in use stays. */
  stopIfIdle(): Promise<void>;
  /** For a sandbox that has been terminated. */
  closeAll(): Promise<void>;
}

/** One handle's `fetch` and `forward`, which share a tunnel. A driver's own guest cannot carry one. */
export function createTunnels(host: CommandHost, { ownGuest }: { ownGuest: boolean }): Tunnels {
  const tunnel = new Tunnel(host);
  const forwards = new Set<PortForward>();
  return {
    methods: {
      async fetch(port, path, init = {}) {
        if (ownGuest) beyondGuest("fetch()");
        return fetchThrough(tunnel, parseInput(schemas.port, port, "port"), path, init);
      },
      async forward(port, options = {}) {
        if (ownGuest) beyondGuest("forward()");
        const guestPort = parseInput(schemas.port, port, "port");
        const { signal, hostPort = 0 } = parseInput(forwardOptions, options, "options");
        await withDeadline("forward", Number.POSITIVE_INFINITY, signal, () => tunnel.start()).catch((error: unknown) =>
          Promise.reject(amend(asSandboxError(error), { effect: "none" })),
        );
        const onClose = (): void => void forwards.delete(forward);
        const forward = await listenAndForward(host, tunnel, { guestPort, hostPort, onClose });
        forwards.add(forward);
        return forward;
      },
    },
    stopIfIdle: () => tunnel.stopIfIdle(),
    async closeAll() {
      tunnel.fail(goneError(host.sandboxId));
      await Promise.all([...forwards].map((forward) => forward.close()));
    },
  };
}
