import { createHash } from "node:crypto";
import { SandboxError, type SandboxState } from "@sandport/core";
import { type Driver, type DriverContext, type Page, readPages, type SandboxRecord } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { AgentCore } from "../client/agent-core.ts";
import { parseReply, type Target } from "../client/errors.ts";
import { codeInterpreterChannel } from "./channel.ts";
import { Tools } from "./tools.ts";

const SESSION_ID = /^[0-9a-zA-Z]{1,40}$/;
const STATES = new Map<string | undefined, SandboxState>([
  ["READY", "running"],
  ["TERMINATED", "terminated"],
]);

/** Whether a new session is listed at once is not documented. For this long, those made here are looked up as well. */
const LIST_LAG_MS = 30_000;

const session = z.object({
  sessionId: z.string().check(z.regex(SESSION_ID)),
  name: z.optional(z.string()),
  status: z.optional(z.string()),
  createdAt: z.optional(z.date()),
  sessionTimeoutSeconds: z.optional(z.number()),
});
const page = z.object({ items: z.array(session), nextToken: z.optional(z.string()) });

export function codeInterpreterDriver(api: AgentCore, interpreter: string, context: DriverContext): Driver<"list"> {
  const where = { codeInterpreterIdentifier: interpreter };
  const resource = `code interpreter ${interpreter}`;

  /** The sessions made here that no list has shown yet, each with its create's token. */
  const unlisted = new Map<string, { token: string; startedAt: number }>();

  function forgetOld(): void {
    for (const [id, { startedAt }] of unlisted) if (performance.now() - startedAt > LIST_LAG_MS) unlisted.delete(id);
  }

  async function get(sessionId: string, signal: AbortSignal): Promise<SandboxRecord | undefined> {
    if (!SESSION_ID.test(sessionId)) return undefined;
    const target: Target = { action: "GetCodeInterpreterSession", resource, sessionId };
    try {
      const reply = await api.call(target, signal, ({ sdk, client }, options) =>
        client.send(new sdk.GetCodeInterpreterSessionCommand({ ...where, sessionId }), options),
      );
      return recordOf(parseReply(session, reply, target));
    } catch (error) {
      if (SandboxError.is(error, "SANDBOX_GONE")) return undefined;
      throw error;
    }
  }

  async function readPage(nextToken: string | undefined, signal: AbortSignal): Promise<Page<SandboxRecord>> {
    const target: Target = { action: "ListCodeInterpreterSessions", resource };
    const input = { ...where, status: "READY" as const, maxResults: 100, nextToken };
    const reply = await api.call(target, signal, ({ sdk, client }, options) =>
      client.send(new sdk.ListCodeInterpreterSessionsCommand(input), options),
    );
    const { items, nextToken: next } = parseReply(page, reply, target);
    return { items: items.map(recordOf), next };
  }

  return {
    name: "aws:code-interpreter",
    capabilities: ["list"],
    privateVarTmp: true,
    traits: {
      isolation: "microvm",
      atomicNames: false,
      defaultEgress: "unknown",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      maxTtlMs: 8 * 60 * 60 * 1000,
    },
    maxLabelLength: 100,
    place: () => api.placeOf(interpreter),

    async create({ label, token, ttlMs }, signal) {
      const target: Target = { action: "StartCodeInterpreterSession", resource };
      const input = {
        ...where,
        name: label,
        sessionTimeoutSeconds: Math.ceil(ttlMs / 1000),
        clientToken: createHash("sha256").update(token).digest("hex"),
      };
      const reply = await api.call(target, signal, ({ sdk, client }, options) =>
        client.send(new sdk.StartCodeInterpreterSessionCommand(input), options),
      );
      const record = recordOf({ ...parseReply(session, reply, target), ...input, status: "READY" });
      forgetOld();
      unlisted.set(record.id, { token, startedAt: performance.now() });
      return record;
    },

    get,

    async find(query, signal) {
      // By id, since a session that starts meanwhile can push another on to the next page as well.
      const records = new Map((await readPages(context, signal, readPage)).map((record) => [record.id, record]));
      forgetOld();
      const wanted = [...unlisted].filter(([, { token }]) => token === (query.token ?? token));
      for (const [id] of wanted) {
        const missed = records.has(id) ? undefined : await context.read("get", (attempt) => get(id, attempt), signal);
        if (missed?.state === "running") records.set(id, { ...missed, unlisted: true });
        else unlisted.delete(id);
      }
      return [...records.values()];
    },

    async delete(sessionId, signal) {
      if (!SESSION_ID.test(sessionId)) return;
      unlisted.delete(sessionId);
      try {
        await api.call(
          { action: "StopCodeInterpreterSession", resource, sessionId },
          signal,
          ({ sdk, client }, options) =>
            client.send(new sdk.StopCodeInterpreterSessionCommand({ ...where, sessionId }), options),
        );
      } catch (error) {
        if (SandboxError.is(error, "SANDBOX_GONE")) return;
        // AWS does not document how it refuses a second stop, so only a lookup can tell.
        if (!SandboxError.is(error, "CONFLICT") && !SandboxError.is(error, "INVALID_INPUT")) throw error;
        const { state = "terminated" } = (await get(sessionId, signal)) ?? {};
        if (state !== "terminated") throw error;
      }
    },

    channel: (id) => codeInterpreterChannel(new Tools(api, interpreter, id)),
    close: () => api.close(),
  };
}

function recordOf({
  sessionId,
  name,
  status,
  createdAt,
  sessionTimeoutSeconds,
}: z.infer<typeof session>): SandboxRecord {
  const hasExpiry = createdAt !== undefined && sessionTimeoutSeconds !== undefined;
  return {
    id: sessionId,
    state: STATES.get(status) ?? "unknown",
    label: name,
    createdAt,
    expiresAt: hasExpiry ? new Date(createdAt.getTime() + sessionTimeoutSeconds * 1000) : undefined,
  };
}
