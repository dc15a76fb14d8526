import { type Driver, Pacer } from "@sandport/core/driver";
import { AgentClient } from "./agent/agent-client.ts";
import type { Api } from "./api/api.ts";
import type { Settings } from "./options.ts";
import { plainGuest } from "./plain-guest/plain-guest.ts";
import { Session } from "./plain-guest/session.ts";
import { agentChannel } from "./relay/agent-channel.ts";
import { QueueCheck } from "./relay/queue-check.ts";
import { type Relay, relayTo } from "./relay/relay.ts";
import { shellChannel } from "./relay/shell-channel.ts";
import { Pauses } from "./resources/pauses.ts";
import { Sandboxes } from "./resources/sandboxes.ts";
import { deleteSnapshot, takeSnapshot } from "./resources/snapshots.ts";
import { agentMarkers, type Markers, shellMarkers } from "./restores/markers.ts";
import { RestoreCheck } from "./restores/restore-check.ts";

const MINUTE_MS = 60_000;

export function createDriver(
  settings: Settings,
  api: Api,
): Driver<"snapshots" | "list" | "resources" | "egress" | "pause"> {
  const sandboxes = new Sandboxes(api, settings);
  const pacer = new Pacer({ calls: settings.callsPerSecond, windowMs: 1000 });
  const queueCheck = new QueueCheck();
  const channelOver = (relay: Relay) =>
    settings.runtime === "shell" ? shellChannel(relay, queueCheck) : agentChannel(new AgentClient(relay));
  const isPlain = settings.runtime === "plain-agent";

  function markersOf(id: string): Markers {
    const relay = relayTo(api, pacer, id);
    return isPlain ? agentMarkers(new AgentClient(relay), api.context) : shellMarkers(channelOver(relay), api.context);
  }
  const restores = new RestoreCheck(api, markersOf);
  const pauses = new Pauses(api);
  const relayOf = (id: string): Relay => pauses.guard(restores.guard(relayTo(api, pacer, id)));
  const sessionOf = (id: string): Session =>
    new Session(
      new AgentClient(relayOf(id)),
      api.context,
      async (signal) => (await sandboxes.get(id, signal))?.state ?? "terminated",
    );

  return {
    name: `gcp:${settings.runtime}`,
    mayMakeTwins: true,
    defaultImage: settings.image,
    privateVarTmp: true,
    capabilities: [
      "snapshots",
      "list",
      ...(settings.template ? [] : (["resources", "egress"] as const)),
      // The plain agent keeps no records, so it could not tell its own disk from an empty one.
      ...(isPlain ? [] : (["pause"] as const)),
    ],
    traits: {
      isolation: "gvisor",
      atomicNames: false,
      defaultEgress: settings.template ? "unknown" : "deny",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      pauseKeepsProcesses: false,
      maxTtlMs: 30 * 24 * 60 * MINUTE_MS,
    },
    budgets: {
      // Five minutes for a cold create, and one for its first answer.
      readyMs: 6 * MINUTE_MS,
      // The relay itself tries for about 30 s before it says that it cannot reach a sandbox.
      requestMs: 40_000,
      retryMs: MINUTE_MS,
      terminateMs: MINUTE_MS,
      abandonMs: 3 * MINUTE_MS,
    },
    maxLabelLength: 128,
    // An id holds its project, location and engine, so any provider of the same service finds the sandbox.
    place: async () =>
      settings.endpoint ? `endpoint ${settings.endpoint}` : `universe ${await api.credentials.universe()}`,
    check: (spec) => sandboxes.check(spec),
    prepare: (spec, signal) => sandboxes.prepare(spec, signal),
    async create(spec, signal) {
      restores.expect(spec);
      return restores.notice(await sandboxes.create(spec, signal));
    },
    get: (id, signal) => sandboxes.get(id, signal),
    find: async (query, signal) => (await sandboxes.find(query, signal)).map((record) => restores.notice(record)),
    async delete(id, signal) {
      await sandboxes.delete(id, signal);
      restores.forget(id);
      pauses.forget(id);
    },
    pause: (id, signal) => pauses.pause(id, signal),
    resume: (id, signal) => pauses.resume(id, signal),
    snapshot: (id, signal) => takeSnapshot(api, id, signal),
    deleteSnapshot: (snapshotId, signal) => deleteSnapshot(api, snapshotId, signal),
    listSnapshots: (signal) => sandboxes.snapshots(signal),
    close() {
      sandboxes.close();
      return api.close();
    },
    ...(isPlain ? { guest: ({ id }) => plainGuest(sessionOf(id)) } : { channel: (id) => channelOver(relayOf(id)) }),
  };
}
