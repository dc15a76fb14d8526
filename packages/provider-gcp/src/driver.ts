import type { Driver } from "@sandport/core/driver";
import { AgentClient } from "./agent/agent-client.ts";
import type { Api } from "./api/api.ts";
import type { Settings } from "./options.ts";
import { plainGuest } from "./plain-guest/plain-guest.ts";
import { Session } from "./plain-guest/session.ts";
import { agentChannel } from "./relay/agent-channel.ts";
import { relayTo } from "./relay/relay.ts";
import { shellChannel } from "./relay/shell-channel.ts";
import { Sandboxes } from "./resources/sandboxes.ts";
import { deleteSnapshot, takeSnapshot } from "./resources/snapshots.ts";

const MINUTE_MS = 60_000;

export function createDriver(settings: Settings, api: Api): Driver<"snapshots" | "list" | "resources" | "egress"> {
  const sandboxes = new Sandboxes(api, settings);
  const agentOf = (id: string): AgentClient => new AgentClient(relayTo(api, id));
  const sessionOf = (id: string): Session =>
    new Session(agentOf(id), api.context, async (signal) => (await sandboxes.get(id, signal))?.state ?? "terminated");
  const inside = {
    shell: { channel: (id) => shellChannel(relayTo(api, id)) },
    agent: { channel: (id) => agentChannel(agentOf(id)) },
    "plain-agent": { guest: ({ id }) => plainGuest(sessionOf(id)) },
  } satisfies Record<Settings["runtime"], Partial<Driver>>;

  return {
    name: `gcp:${settings.runtime}`,
    mayMakeTwins: true,
    capabilities: settings.template ? ["snapshots", "list"] : ["snapshots", "list", "resources", "egress"],
    traits: {
      isolation: "gvisor",
      atomicNames: false,
      defaultEgress: settings.template ? "unknown" : "deny",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      maxTtlMs: 30 * 24 * 60 * MINUTE_MS,
    },
    // The relay itself tries for about 30 s before it says that it cannot reach a sandbox.
    budgets: {
      readyMs: 3 * MINUTE_MS,
      requestMs: 40_000,
      retryMs: MINUTE_MS,
      terminateMs: MINUTE_MS,
      abandonMs: 3 * MINUTE_MS,
    },
    maxLabelLength: 128,
    check: (spec) => sandboxes.check(spec),
    prepare: (spec, signal) => sandboxes.prepare(spec, signal),
    create: (spec, signal) => sandboxes.create(spec, signal),
    get: (id, signal) => sandboxes.get(id, signal),
    find: (_, signal) => sandboxes.list(signal),
    delete: (id, signal) => sandboxes.delete(id, signal),
    snapshot: (id, signal) => takeSnapshot(api, id, signal),
    deleteSnapshot: (snapshotId, signal) => deleteSnapshot(api, snapshotId, signal),
    close: () => api.close(),
    ...inside[settings.runtime],
  };
}
