import { type ErrorCode, SandboxError } from "../../api/sandbox-error.ts";
import { failureFields } from "../../delivery/failure-fields.ts";
import { type Handle, type Member, type Members, report, withMaker } from "./members.ts";

/** The provider's own trouble. Any other code is about the request, which the next provider would get as well. */
const TROUBLE: readonly ErrorCode[] = [
  "PROVIDER_UNAVAILABLE",
  "ACCESS_DENIED",
  "RATE_LIMITED",
  "NOT_FOUND",
  "SANDBOX_UNREACHABLE",
  "UNEXPECTED_RESPONSE",
];

export interface Outcome {
  readonly sandbox: Handle;
  readonly created: boolean;
}

type Make = (member: Member) => Promise<Outcome>;

export function createOnOne(
  members: Members,
  { snapshot }: { snapshot?: string | undefined },
  make: Make,
): Promise<Outcome> {
  if (snapshot === undefined) return inTurn(members, make);
  return withMaker(members, async (member) => noteChoice(member, await make(member)));
}

/** If no member can make the sandbox, the error is the last one's, and tells of all. */
async function inTurn(members: Members, make: Make): Promise<Outcome> {
  const failures: string[] = [];
  for (let turn = 0; ; turn++) {
    const [member = members[0], next] = members.slice(turn);
    try {
      return noteChoice(member, await make(member));
    } catch (error) {
      if (!allowsAnother(error)) throw error;
      failures.push(`${member.name}: ${error.message}`);
      if (!next) {
        const message = `No provider made the sandbox. ${failures.join(" ")}`;
        throw new SandboxError(error.code, message, { ...error, cause: error.cause });
      }
      const message = `${member.name} failed with ${error.code} and made nothing, so ${next.name} is tried.`;
      report(member, { type: "recovery", message, ...failureFields(error) });
    }
  }
}

export function noteChoice(member: Member, outcome: Outcome): Outcome {
  const message = `${member.name} ${outcome.created ? "made" : "holds"} the sandbox.`;
  report(member, { type: "progress", sandboxId: outcome.sandbox.id, message });
  return outcome;
}

function allowsAnother(error: unknown): error is SandboxError {
  // An error that names a sandbox is about one that exists.
  if (!SandboxError.is(error) || error.effect !== "none" || error.sandboxId !== undefined) return false;
  // A quota is the backend's own word. Input that is too large has no cause.
  return TROUBLE.includes(error.code) || (error.code === "LIMIT_EXCEEDED" && error.cause !== undefined);
}
