import { randomUUID } from "node:crypto";
import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import { type ChannelLimits, defineProvider } from "@sandport/core/driver";
import type { Machine } from "./machine.ts";

export interface BareOptions extends ProviderOptions {
  /** By id. Providers that share this share their sandboxes. */
  readonly machines: Map<string, Machine>;
  /** Gives a create its machine. */
  readonly boot: () => Promise<Machine>;
  /** Runs before every script of the channel. */
  readonly preamble?: string | undefined;
  readonly replyBytes?: number | undefined;
}

/** Bare machines as sandboxes, behind the narrowest channel that the core allows. */
export function bare({
  machines,
  boot,
  preamble = "",
  replyBytes = 64 * 1024,
  ...options
}: BareOptions): SandboxProvider {
  const limits: ChannelLimits = {
    scriptBytes: 48 * 1024,
    replyBytes,
    binaryReplies: true,
    callMs: 30_000,
    concurrentCalls: 4,
  };
  return defineProvider(
    () => ({
      name: "bare",
      capabilities: [],
      traits: {
        isolation: "namespaces",
        atomicNames: false,
        defaultEgress: "allow",
        readOnlyMountsEnforced: false,
        snapshotRestartsWorkload: false,
        maxTtlMs: 3_600_000,
      },
      privateVarTmp: true,
      async create() {
        const id = randomUUID();
        machines.set(id, await boot());
        return { id, state: "running" };
      },
      get: async (id) => (machines.has(id) ? { id, state: "running" } : undefined),
      find: async () => [],
      async delete(id) {
        machines.get(id)?.stop();
        machines.delete(id);
      },
      channel: (id) => ({
        workdir: "/tmp/work",
        limits,
        run: async ({ script }) => (await machines.get(id)?.run(`${preamble}\n${script}`)) ?? Buffer.of(),
      }),
    }),
    options,
  );
}
