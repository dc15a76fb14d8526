import { agentProgram } from "@sandport/agent";
import * as z from "zod/mini";
import type { Machines } from "../../bridge/machines.ts";
import { bootServer, type ServerMachine } from "../../bridge/server-machine.ts";
import memorySnapshot from "../../generated/aws-memory-snapshot.ts";
import { type Account, type Call, ROLE_ENVIRONMENT } from "../account.ts";
import { AwsException, clientToken, throttled, validate, validateJson } from "../protocol/exception.ts";
import type { RuntimeSettings } from "./configuration.ts";
import type { Runtime, Runtimes } from "./runtimes.ts";

const SESSION_HEADER = "x-amzn-bedrock-agentcore-runtime-session-id";
const LARGEST_PAYLOAD_BYTES = 100_000_000;

/** What both the request's model and the reply's allow. */
const sessionInput = z.object({ runtimeSessionId: z.string().check(z.regex(/^[a-zA-Z0-9][\w-]{32,99}$/)) });

const ping = z.object({ status: z.string(), time_of_last_update: z.catch(z.optional(z.number()), undefined) });

interface Session {
  readonly id: string;
  readonly runtime: Runtime;
  readonly machine: Promise<ServerMachine>;
  /** Restarted by every call. */
  readonly idle: NodeJS.Timeout;
  readonly maxLifetime: NodeJS.Timeout;
  booting: boolean;
  callsInFlight: number;
}

const keyOf = (runtime: Runtime, id: string): string => `${runtime.id}/${id}`;
const servedBy = ({ endpoint, settings }: Runtime): RuntimeSettings => endpoint.live?.settings ?? settings;

/** InvokeAgentRuntime and StopRuntimeSession. An id outlives its machine: a call on a stopped one boots another. */
export class RuntimeSessions {
  readonly #account: Account;
  readonly #machines: Machines;
  readonly #runtimes: Runtimes;
  readonly #sessions = new Map<string, Session>();

  constructor(account: Account, machines: Machines, runtimes: Runtimes) {
    this.#account = account;
    this.#machines = machines;
    this.#runtimes = runtimes;
  }

  ids(): string[] {
    return [...this.#sessions.values()].map((session) => session.id);
  }

  async invoke(call: Call): Promise<Response> {
    const { runtime, id, session: running } = this.#address(call);
    const { whileBooting, runtimeCallCap } = this.#account.switches;
    if (call.body.length > LARGEST_PAYLOAD_BYTES) throw new AwsException("ValidationException", "Payload is too large");
    if (!servedBy(runtime).metadataConfiguration?.requireMMDSV2) {
      throw new AwsException("ValidationException", "This runtime is not MMDSv2-enabled");
    }
    if (running?.booting && whileBooting === 409) {
      throw new AwsException("RetryableConflictException", "Session operation in progress, please retry");
    }
    const session = running ?? this.#boot(runtime, id);
    if (session.callsInFlight >= runtimeCallCap) throw throttled();
    session.callsInFlight++;
    try {
      const machine = await session.machine;
      const reply = await machine.request("/invocations", call.body);
      if (!reply || reply.status >= 400) {
        const message = `Received error (${reply?.status ?? 502}) from runtime. Please check your CloudWatch logs.`;
        throw new AwsException("RuntimeClientError", message);
      }
      return new Response(reply.body, { headers: { "content-type": reply.type, [SESSION_HEADER]: id } });
    } finally {
      session.callsInFlight--;
      session.idle.refresh();
    }
  }

  async stop(call: Call): Promise<Response> {
    validateJson(z.object({ clientToken }), call.body);
    const { id, session } = this.#address(call);
    if (session) await this.#end(session);
    else if (this.#account.switches.stopWithNoMachine === 404) {
      throw new AwsException("ResourceNotFoundException", `Session ${id} not found or has been terminated`);
    }
    return new Response(null, { headers: { [SESSION_HEADER]: id } });
  }

  async replace(id: string): Promise<void> {
    for (const session of [...this.#sessions.values()].filter((each) => each.id === id)) {
      await Promise.all([this.#end(session), this.#boot(session.runtime, id).machine]);
    }
  }

  #address({ params, request }: Call): { runtime: Runtime; id: string; session: Session | undefined } {
    const runtime = this.#runtimes.byArn(params.arn);
    const { runtimeSessionId: id } = validate(sessionInput, { runtimeSessionId: request.headers.get(SESSION_HEADER) });
    return { runtime, id, session: this.#sessions.get(keyOf(runtime, id)) };
  }

  #boot(runtime: Runtime, id: string): Session {
    if (this.#sessions.size >= this.#account.quotas.liveSessions) {
      throw new AwsException("ServiceQuotaExceededException", "maxVms limit exceeded");
    }
    const { lifecycleConfiguration, environmentVariables, protocolConfiguration, platformVersion } = servedBy(runtime);
    const isRestored = (platformVersion ?? this.#account.switches.defaultPlatform) === "V2";
    const lifeMs = lifecycleConfiguration.maxLifetime * 1000;
    const session: Session = {
      id,
      runtime,
      machine: bootServer(this.#machines, agentProgram, {
        lifeMs,
        env: { ...environmentVariables, ...ROLE_ENVIRONMENT },
        port: protocolConfiguration?.port,
        preload: isRestored ? memorySnapshot : undefined,
      }),
      idle: setTimeout(() => this.#endIfIdle(session), lifecycleConfiguration.idleRuntimeSessionTimeout * 1000).unref(),
      maxLifetime: setTimeout(() => this.#end(session), lifeMs).unref(),
      booting: true,
      callsInFlight: 0,
    };
    this.#sessions.set(keyOf(runtime, id), session);
    session.machine.then(
      () => Object.assign(session, { booting: false }),
      () => this.#end(session),
    );
    return session;
  }

  /** Only a call in flight or a HealthyBusy ping counts as activity. */
  async #endIfIdle(session: Session): Promise<void> {
    const saysBusy = await this.#saysBusy(session).catch(() => false);
    if (saysBusy || session.callsInFlight > 0) session.idle.refresh();
    else await this.#end(session);
  }

  async #saysBusy(session: Session): Promise<boolean> {
    const reply = await (await session.machine).request("/ping");
    const { status, time_of_last_update: time } = ping.parse(JSON.parse(String(reply?.body)));
    return status === "HealthyBusy" && (time !== undefined || this.#account.switches.untimedPing === "counts");
  }

  async #end(session: Session): Promise<void> {
    const key = keyOf(session.runtime, session.id);
    if (this.#sessions.get(key) !== session) return;
    this.#sessions.delete(key);
    clearTimeout(session.idle);
    clearTimeout(session.maxLifetime);
    await (await session.machine.catch(() => undefined))?.stop();
  }
}
