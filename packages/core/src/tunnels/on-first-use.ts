import type { CommandHost } from "../commands/host.ts";
import type { Tunnels } from "./tunnels.ts";

/** Most programs reach no port, and start sooner without the code for it. */
export function tunnelsOnFirstUse(host: CommandHost, options: { ownGuest: boolean }): Tunnels {
  let loaded: Promise<Tunnels> | undefined;
  const load = (): Promise<Tunnels> => {
    loaded ??= import("./tunnels.ts").then(({ createTunnels }) => createTunnels(host, options));
    return loaded;
  };
  return {
    methods: {
      fetch: async (port, path, init) => (await load()).methods.fetch(port, path, init),
      forward: async (port, forwardOptions) => (await load()).methods.forward(port, forwardOptions),
    },
    stopIfIdle: async () => (await loaded)?.stopIfIdle(),
    closeAll: async () => (await loaded)?.closeAll(),
  };
}
