// Two callers may both find a name free, and then be sent to different members. So each creator looks at the other
// members again before its sandbox is ready, and of any two at least one sees the other. Whoever sees a rival gives way.
import type { Capability } from "../../api/capability.ts";
import type { CreateOptions } from "../../api/create-options.ts";
import { SandboxError } from "../../api/sandbox-error.ts";
import { poll } from "../../delivery/poll.ts";
import { createOnOne, noteChoice, type Outcome } from "./in-turn.ts";
import { type Handle, lookFor, type Member, type Members, report, type Sighting } from "./members.ts";

type Options = CreateOptions<Capability>;

/** How long a creator waits for a rival on a later member to give way first, so that not both do. */
const RIGHT_OF_WAY_MS = 30_000;
/** For all tries after the first. */
const CONTEST_MS = 120_000;

/** Thrown from `onCreate`, which has the member delete the sandbox. */
class GiveWay extends Error {}

export async function getOrCreateByName(members: Members, name: string, options: Options): Promise<Outcome> {
  const attempt = (): Promise<Outcome | undefined> =>
    adoptOrCreate(members, name, options).catch((error: unknown) => {
      if (error instanceof GiveWay) return undefined;
      throw error;
    });
  const outcome = (await attempt()) ?? (await poll(attempt, { timeoutMs: CONTEST_MS, signal: options.signal }));
  if (outcome) return outcome;
  const message = "Callers on several providers keep giving way to each other for this name. Try again.";
  throw new SandboxError("CONFLICT", message, { effect: "none", retryable: true });
}

async function adoptOrCreate(members: Members, name: string, options: Options): Promise<Outcome> {
  const claim = (member: Member): Promise<Outcome> => {
    const onCreate = async (sandbox: Handle): Promise<void> => {
      await lookAgain(members, member, name, options.signal);
      await options.onCreate?.(sandbox);
    };
    // A guest that is not sandport's own cannot hold others off.
    return member.getOrCreate({ name }, member.traits.recovery ? { ...options, onCreate } : options);
  };
  const sighting = await look(members, name, options.signal);
  if (sighting.is === "unknown") throw sighting.error;
  if (sighting.is === "absent") return createOnOne(members, options, claim);
  return noteChoice(sighting.member, await claim(sighting.member));
}

async function lookAgain(members: Members, own: Member, name: string, signal: AbortSignal | undefined): Promise<void> {
  const others = members.filter((member) => member !== own);
  const check = async (): Promise<Sighting | undefined> => {
    const sighting = await look(others, name, signal);
    const mayGiveWay = sighting.is === "unready" && members.indexOf(sighting.member) > members.indexOf(own);
    return mayGiveWay ? undefined : sighting;
  };
  if ((await poll(check, { timeoutMs: RIGHT_OF_WAY_MS, signal }))?.is === "absent") return;
  const message = "Another provider may hold a sandbox of this name, so the new one is deleted.";
  report(own, { type: "recovery", message });
  throw new GiveWay(message);
}

async function look(members: readonly Member[], name: string, signal: AbortSignal | undefined): Promise<Sighting> {
  const sighting = await lookFor(members, { name }, signal);
  if (sighting.is === "found") await sighting.sandbox[Symbol.asyncDispose]();
  return sighting;
}
