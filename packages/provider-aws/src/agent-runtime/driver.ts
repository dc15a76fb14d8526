import { SandboxError } from "@sandport/core";
import type { Driver, SandboxRecord } from "@sandport/core/driver";
import type { AgentCore } from "../client/agent-core.ts";
import { agentRuntimeChannel } from "./channel.ts";
import { idComesFromName, isSessionId, sessionIdFor } from "./session-id.ts";

/** AgentCore Runtime has no create, get or list: the first call on an id boots a machine. */
export function agentRuntimeDriver(api: AgentCore, runtimeArn: string): Driver<never> {
  /** When each sandbox that is being created is to end. Its `init` tells the agent. */
  const expiries = new Map<string, number>();
  const running = (id: string): SandboxRecord => ({ id, state: "running" });

  return {
    name: "aws:agent-runtime",
    capabilities: [],
    traits: {
      isolation: "microvm",
      atomicNames: true,
      defaultEgress: "unknown",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      maxTtlMs: 8 * 60 * 60 * 1000,
    },
    // Any request may have to wait for a cold boot.
    budgets: { readyMs: 120_000, requestMs: 60_000 },
    bootsOnCall: { idComesFromName },

    async create(spec) {
      const id = sessionIdFor(spec);
      const now = Date.now();
      for (const [other, expiry] of expiries) if (expiry < now) expiries.delete(other);
      expiries.set(id, now + spec.ttlMs);
      return running(id);
    },
    get: async (id) => (isSessionId(id) ? running(id) : undefined),
    find: async (query) => (query.nameKey || query.token ? [running(sessionIdFor(query))] : []),

    async delete(sessionId, signal) {
      if (!isSessionId(sessionId)) return;
      expiries.delete(sessionId);
      const target = { action: "StopRuntimeSession", resource: `runtime ${runtimeArn}`, sessionId };
      const input = { agentRuntimeArn: runtimeArn, runtimeSessionId: sessionId };
      try {
        await api.call(target, signal, ({ sdk, client }, options) =>
          client.send(new sdk.StopRuntimeSessionCommand(input), options),
        );
      } catch (error) {
        if (!SandboxError.is(error, "SANDBOX_GONE")) throw error;
      }
    },

    channel: (sessionId) => agentRuntimeChannel(api, { runtimeArn, sessionId, expiry: () => expiries.get(sessionId) }),
    close: () => api.close(),
  };
}
