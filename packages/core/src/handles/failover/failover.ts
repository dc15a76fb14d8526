import * as z from "zod/mini";
import type { Capability } from "../../api/capability.ts";
import type { CreateOptions } from "../../api/create-options.ts";
import { parseInput } from "../../api/parse-input.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import type { CapabilitiesOf, SandboxProvider } from "../../api/sandbox-provider.ts";
import * as schemas from "../../api/schemas.ts";
import { requireCapability } from "../../api/supports.ts";
import { definitionOf } from "../../driver/definition.ts";
import { checkOptions, tooLongToLive } from "../../lifecycle/create-plan.ts";
import { reuseEnabled } from "../../lifecycle/reuse.ts";
import { parseKey } from "../provider.ts";
import { traceProvider } from "../traced-calls.ts";
import { getOrCreateByName } from "./by-name.ts";
import { createOnOne, noteChoice, type Outcome } from "./in-turn.ts";
import {
  connectToMaker,
  lookFor,
  type Member,
  type Members,
  sharedCapabilities,
  weakestTraits,
  withMaker,
} from "./members.ts";

type Options = CreateOptions<Capability>;

const LIST = "must be an array of two or more providers";
const memberList = z
  .array(
    z.custom<Member>((value) => "getOrCreate" in Object(value), "must be a provider. If it is a promise, await it"),
    LIST,
  )
  .check(
    z.minLength(2, LIST),
    z.refine((members) => new Set(members).size === members.length, "must not hold one provider twice"),
  );

/**
 * One provider over several, with the capabilities that all of them have. A create moves on to the next only after
 * proof that it made nothing. Refs and ids go to the provider that made them.
 *
 * @example
 * const provider = failover([gcp(), aws()]);
 */
export function failover<P extends readonly [SandboxProvider, SandboxProvider, ...SandboxProvider[]]>(
  providers: P,
): SandboxProvider<CapabilitiesOf<P[number]>> {
  const members = parseInput(memberList, providers, "providers") as unknown as Members;
  const combined = combine(members);
  const tracer = members.map((member) => definitionOf(member)?.options.tracer).find(Boolean);
  if (tracer) traceProvider(tracer, combined);
  return combined as SandboxProvider as SandboxProvider<CapabilitiesOf<P[number]>>;
}

function combine(members: Members): Member {
  const self = {
    name: `failover(${members.map(({ name }) => name).join(", ")})`,
    capabilities: sharedCapabilities(members) as Record<Capability, true>,
    traits: weakestTraits(members),
  };

  /** What only the first member accepts would work until the day that it is down. */
  function check(options: Options): void {
    const { ttlMs = 0 } = checkOptions(self, options);
    for (const member of members) {
      const { maxTtlMs } = member.traits;
      const isCut = definitionOf(member)?.options.maxTtlMs === maxTtlMs;
      if (ttlMs > maxTtlMs && !isCut) throw tooLongToLive(member.name, maxTtlMs);
    }
  }

  async function getOrCreateByRef(ref: string | null | undefined, options: Options): Promise<Outcome> {
    const kept = typeof ref === "string" && (await withMaker(members, (member) => adopt(member, ref, options)));
    return kept || createOnOne(members, options, (member) => member.getOrCreate({ ref: undefined }, options));
  }

  async function fromAll<T extends { createdAt?: Date }>(list: (member: Member) => Promise<T[]>): Promise<T[]> {
    const age = ({ createdAt }: T): number => createdAt?.getTime() ?? Number.MAX_SAFE_INTEGER;
    return (await Promise.all(members.map(list))).flat().sort((a, b) => age(a) - age(b));
  }

  /** One member's failure does not keep the call from the others. */
  async function onAll(call: (member: Member) => Promise<void>): Promise<void> {
    const calls = members.map(call);
    await Promise.allSettled(calls);
    await Promise.all(calls);
  }

  const close = (): Promise<void> => onAll((member) => member.close());

  return {
    ...self,

    async create(options = {}) {
      check(options);
      // A sandbox to reuse is looked for in one place, so it is made there or nowhere.
      if (options.reuse && reuseEnabled()) return members[0].create(options);
      const make = async (member: Member): Promise<Outcome> => ({
        sandbox: await member.create(options),
        created: true,
      });
      return (await createOnOne(members, options, make)).sandbox;
    },

    async get(key, options) {
      const sighting = await lookFor(members, key, schemas.signalOf(options));
      if (sighting.is === "absent") return undefined;
      if (sighting.is === "found") return sighting.sandbox;
      throw sighting.error;
    },

    async getOrCreate(key, options = {}) {
      const { name, ref } = parseKey(key);
      check(options);
      return name === undefined ? getOrCreateByRef(ref, options) : getOrCreateByName(members, name, options);
    },

    connect: (ref) => connectToMaker(members, ref),

    // To a member, another's id is a sandbox that is already gone.
    terminate: (id, options) => onAll((member) => member.terminate(id, options)),

    async list(options) {
      requireCapability(self, "list", "list()");
      return fromAll((member) => member.list(options));
    },

    async listSnapshots(options) {
      requireCapability(self, "snapshots", "listSnapshots()");
      return fromAll((member) => member.listSnapshots(options));
    },

    async deleteSnapshot(snapshot, options) {
      requireCapability(self, "snapshots", "deleteSnapshot()");
      await withMaker(members, (member) => member.deleteSnapshot(snapshot, options));
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Undefined once its maker has said that the sandbox is gone. An outage says nothing, and is no reason to create. */
async function adopt(member: Member, ref: string, options: Options): Promise<Outcome | undefined> {
  const saved = member.connect(ref);
  try {
    await saved.info({ signal: options.signal });
  } catch (error) {
    if (SandboxError.is(error, "SANDBOX_GONE")) return undefined;
    if (!SandboxError.is(error, "SANDBOX_UNREACHABLE")) throw error;
  } finally {
    await saved[Symbol.asyncDispose]();
  }
  return noteChoice(member, await member.getOrCreate({ ref }, options));
}
