import { SandboxError } from "@sandport/core";
import type { Driver, SandboxRecord } from "@sandport/core/driver";
import type { AgentCore } from "../client/agent-core.ts";
import { expiryOf } from "./agent-reply.ts";
import { agentRuntimeChannel } from "./channel.ts";
import { invokeAgent } from "./invoke.ts";
import { Lifetimes } from "./lifetimes.ts";
import { idComesFromName, isSessionId, sessionIdFor } from "./session-id.ts";

/** AgentCore Runtime has no create, get or list: the first call on an id boots a machine. */
export function agentRuntimeDriver(api: AgentCore, runtimeArn: string): Driver<"extend"> {
  const lifetimes = new Lifetimes();
  const running = (id: string): SandboxRecord => ({ id, state: "running" });

  return {
    name: "aws:agent-runtime",
    capabilities: ["extend"],
    privateVarTmp: true,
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
    bootsOnCall: {
      idComesFromName,
      lastHeardExpiry(id) {
        const heard = lifetimes.heard.get(id);
        return heard && new Date(heard.expiresAt);
      },
    },
    place: () => api.placeOf(runtimeArn.slice(runtimeArn.indexOf("/") + 1)),

    async create(spec) {
      const id = sessionIdFor(spec);
      return { ...running(id), expiresAt: lifetimes.plan(id, spec) };
    },
    get: async (id) => (isSessionId(id) ? running(id) : undefined),
    find: async (query) => (query.nameKey || query.token ? [running(sessionIdFor(query))] : []),

    async delete(sessionId, signal) {
      if (!isSessionId(sessionId)) return;
      lifetimes.forget(sessionId);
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

    async extend(sessionId, { ttlMs, maxTtlMs }, signal) {
      const request = { op: "extend", now: Date.now(), ttlMs, maxTtlMs };
      return new Date(await invokeAgent({ api, runtimeArn, sessionId }, request, expiryOf, signal));
    },

    channel: (sessionId) => agentRuntimeChannel({ api, runtimeArn, sessionId }, lifetimes),
    close: () => api.close(),
  };
}
