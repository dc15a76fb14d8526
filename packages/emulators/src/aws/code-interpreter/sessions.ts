import * as z from "zod/mini";
import type { Machines } from "../../bridge/machines.ts";
import { bootServer, type ServerMachine } from "../../bridge/server-machine.ts";
import toolServer from "../../generated/aws-tool-server.ts";
import { type Account, type Call, ROLE_ENVIRONMENT } from "../account.ts";
import { AwsException, clientToken, validate, validateJson } from "../protocol/exception.ts";
import { Session } from "./session.ts";
import { TOOL_SERVER_PORT } from "./tool-server/port.ts";

const BUILT_IN = "aws.codeinterpreter.v1";
const CUSTOM = /^[a-zA-Z]\w{0,47}-[a-zA-Z0-9]{10}$/;
/** AWS may give fewer than `maxResults`, and here always does. */
const PAGE_SIZE = 10;

const between = (least: number, most: number): z.ZodMiniInt => z.int().check(z.gte(least), z.lte(most));
const startInput = z.object({
  name: z.optional(z.string().check(z.minLength(1), z.maxLength(100))),
  sessionTimeoutSeconds: z._default(between(1, 28_800), 900),
  clientToken,
});
const listInput = z.object({
  maxResults: z._default(between(1, 100), PAGE_SIZE),
  nextToken: z.optional(z.string().check(z.regex(/^after-\d+$/))),
  status: z.optional(z.enum(["READY", "TERMINATED"])),
});
const sessionInput = z.object({ sessionId: z.string().check(z.regex(/^[0-9a-zA-Z]{1,40}$/)) });

export const notActive = (id: string): AwsException =>
  new AwsException("ValidationException", `Code interpreter session ${id} is not active`);
export const notFound = (id: string): AwsException =>
  new AwsException("ResourceNotFoundException", `Session ${id} not found`);

/** Start, Get, List and Stop. Every well-formed custom interpreter exists, with sessions of its own. */
export class Sessions {
  readonly #account: Account;
  readonly #machines: Machines;
  /** Oldest first, ended ones included. */
  readonly #sessions = new Map<string, Session>();
  readonly #byToken = new Map<string | undefined, Promise<Session>>();

  constructor(account: Account, machines: Machines) {
    this.#account = account;
    this.#machines = machines;
  }

  live(): Session[] {
    return [...this.#sessions.values()].filter((session) => session.machine);
  }

  async start({ params, body }: Call): Promise<Response> {
    const codeInterpreterIdentifier = interpreterOf(params);
    const { clientToken, name, sessionTimeoutSeconds } = validateJson(startInput, body);
    const { switches, quotas } = this.#account;
    let starting = switches.repeatedClientToken === "same-session" ? this.#byToken.get(clientToken) : undefined;
    if (!starting) {
      if (this.live().length >= quotas.liveSessions) {
        throw new AwsException("ServiceQuotaExceededException", "maxCodeInterpreterSessions limit exceeded");
      }
      starting = this.#boot(sessionTimeoutSeconds).then((machine) => {
        const settings = { codeInterpreterIdentifier, name, sessionTimeoutSeconds };
        const session = new Session(settings, machine);
        this.#sessions.set(session.id, session);
        return session;
      });
      if (clientToken) this.#byToken.set(clientToken, starting);
    }
    return Response.json((await starting).describe());
  }

  get({ params }: Call): Response {
    const session = this.find(params);
    return Response.json({ ...session.settings, ...session.describe(), status: session.status });
  }

  list({ params, body }: Call): Response {
    const interpreter = interpreterOf(params);
    const { maxResults, nextToken, status } = validateJson(listInput, body);
    const { listOrder, listLagMs } = this.#account.switches;
    // A token names a place in the history, so that sessions which start or stop between pages displace no other.
    const places = [...[...this.#sessions.values()].entries()];
    if (listOrder === "newest-first") places.reverse();
    const rest = places
      .slice(places.findIndex(([place]) => `after-${place}` === nextToken) + 1)
      .filter(([, session]) => {
        const listed = this.#isShown(session) && Date.now() - session.createdAt.getTime() >= listLagMs;
        const wanted = session.settings.codeInterpreterIdentifier === interpreter;
        return listed && wanted && session.status === (status ?? session.status);
      });
    const page = rest.slice(0, Math.min(maxResults, PAGE_SIZE));
    return Response.json({
      items: page.map(([, session]) => ({
        ...session.describe(),
        name: session.settings.name,
        status: session.status,
      })),
      nextToken: rest.length > page.length ? `after-${page.at(-1)?.[0]}` : undefined,
    });
  }

  async stop({ params, body }: Call): Promise<Response> {
    validateJson(z.object({ clientToken }), body);
    const session = this.find(params);
    const refusal = session.machine ? 200 : this.#account.switches.secondStop;
    if (refusal === 404) throw notFound(session.id);
    if (refusal === 409) throw new AwsException("ConflictException", "The resource is not in a state to be stopped");
    if (refusal === 400) throw new AwsException("ValidationException", "Cannot stop a resource in state TERMINATED");
    await session.stop();
    const { createdAt: _, ...stopped } = session.describe();
    return Response.json({ ...stopped, lastUpdatedAt: new Date().toISOString() });
  }

  find(params: Readonly<Record<string, string | null>>): Session {
    const interpreter = interpreterOf(params);
    const { sessionId } = validate(sessionInput, params);
    const session = this.#sessions.get(sessionId);
    if (session?.settings.codeInterpreterIdentifier === interpreter && this.#isShown(session)) return session;
    throw this.#account.switches.unknownSession === 404 ? notFound(sessionId) : notActive(sessionId);
  }

  async replace(session: Session): Promise<void> {
    const machine = await this.#boot(session.settings.sessionTimeoutSeconds);
    await (session.machine ? session.swapMachine(machine) : machine.stop());
  }

  #boot(lifeSeconds: number): Promise<ServerMachine> {
    const plan = { lifeMs: lifeSeconds * 1000, env: ROLE_ENVIRONMENT, port: TOOL_SERVER_PORT };
    return bootServer(this.#machines, toolServer, plan);
  }

  #isShown(session: Session): boolean {
    return session.status === "READY" || this.#account.switches.terminatedSessions === "shown";
  }
}

function interpreterOf({ interpreter }: Readonly<Record<string, string | null>>): string {
  if (interpreter === BUILT_IN || (interpreter && CUSTOM.test(interpreter))) return interpreter;
  throw new AwsException("ResourceNotFoundException", `Code interpreter ${interpreter} not found`);
}
