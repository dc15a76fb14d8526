// What a failover asks of the providers behind it, through their public methods alone.
import type { Capability, Isolation, Traits } from "../../api/capability.ts";
import type { ProviderEvent } from "../../api/provider-options.ts";
import type { Sandbox } from "../../api/sandbox.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import type { SandboxProvider } from "../../api/sandbox-provider.ts";
import { type CapabilityFlags, capabilityFlags } from "../../api/supports.ts";
import { emitTo } from "../../driver/context.ts";
import { definitionOf } from "../../driver/definition.ts";
import { weakestFirst } from "../../lifecycle/create-plan.ts";

export type Member = SandboxProvider<Capability>;
export type Members = readonly [Member, ...Member[]];
export type Handle = Sandbox<Capability>;

export function sharedCapabilities(members: Members): CapabilityFlags {
  const known = Object.keys(members[0].capabilities) as Capability[];
  return capabilityFlags(known.filter((capability) => members.every((member) => member.capabilities[capability])));
}

/** What holds whichever member makes the sandbox. */
export function weakestTraits(members: Members): Traits {
  const all = members.map(({ traits }) => traits);
  const { defaultEgress } = members[0].traits;
  return Object.freeze({
    isolation: weakestFirst.find((kind) => all.some(({ isolation }) => isolation === kind)) as Isolation,
    recovery: all.every(({ recovery }) => recovery),
    // No backend knows the names that another holds.
    atomicNames: false,
    defaultEgress: all.every((traits) => traits.defaultEgress === defaultEgress) ? defaultEgress : "unknown",
    readOnlyMountsEnforced: all.every(({ readOnlyMountsEnforced }) => readOnlyMountsEnforced),
    snapshotRestartsWorkload: all.some(({ snapshotRestartsWorkload }) => snapshotRestartsWorkload),
    pauseKeepsProcesses: all.every(({ pauseKeepsProcesses }) => pauseKeepsProcesses !== false),
    maxTtlMs: Math.min(...all.map(({ maxTtlMs }) => maxTtlMs)),
  });
}

/** Tells the `onEvent` of the member that it is about. */
export function report(member: Member, event: Omit<ProviderEvent, "operation">): void {
  emitTo(definitionOf(member)?.options ?? {}, { ...event, operation: "failover" });
}

/** Gives a ref or a snapshot to the member that made it. The others refuse it before any request. */
export async function withMaker<T>(members: Members, use: (member: Member) => Promise<T>): Promise<T> {
  const refusals: SandboxError[] = [];
  for (const member of members) {
    try {
      return await use(member);
    } catch (error) {
      if (!SandboxError.is(error, "PROVIDER_MISMATCH") || error.effect !== "none") throw error;
      refusals.push(error);
    }
  }
  throw madeByNone(refusals);
}

export function connectToMaker(members: Members, ref: string): Handle {
  const refusals: SandboxError[] = [];
  for (const member of members) {
    try {
      return member.connect(ref);
    } catch (error) {
      if (!SandboxError.is(error, "PROVIDER_MISMATCH")) throw error;
      refusals.push(error);
    }
  }
  throw madeByNone(refusals);
}

function madeByNone(refusals: readonly SandboxError[]): SandboxError {
  const message = `No provider of this failover can use it. ${refusals.map((refusal) => refusal.message).join(" ")}`;
  return new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
}

export type Sighting =
  | { readonly is: "found"; readonly member: Member; readonly sandbox: Handle }
  /** The member has such a sandbox, but cannot hand it out as it is. */
  | { readonly is: "unready"; readonly member: Member; readonly error: SandboxError }
  /** The member could not say. */
  | { readonly is: "unknown"; readonly error: unknown }
  | { readonly is: "absent" };

/** Asks all at once. The first to find it ends the search, so one that is down delays no sandbox of another. */
export async function lookFor(
  members: readonly Member[],
  key: string | { name: string },
  signal: AbortSignal | undefined,
): Promise<Sighting> {
  const search = new AbortController();
  const options = { signal: signal ? AbortSignal.any([signal, search.signal]) : search.signal };
  const ask = async (member: Member): Promise<Sighting> => {
    try {
      const sandbox = await member.get(key, options);
      if (sandbox && search.signal.aborted) await sandbox[Symbol.asyncDispose]();
      else if (sandbox) {
        search.abort();
        return { is: "found", member, sandbox };
      }
      return { is: "absent" };
    } catch (error) {
      const isThere = SandboxError.is(error, "SANDBOX_UNREACHABLE") && error.sandboxId !== undefined;
      return isThere ? { is: "unready", member, error } : { is: "unknown", error };
    }
  };
  const sightings = await Promise.all(members.map(ask));
  const first = (kind: Sighting["is"]): Sighting | undefined => sightings.find(({ is }) => is === kind);
  return first("found") ?? first("unknown") ?? first("unready") ?? { is: "absent" };
}
