import { Execution } from "./commands/execution.ts";
import { Jobs } from "./commands/jobs.ts";
import { Root } from "./files/root.ts";
import { readPage, writeWhole } from "./files/transfer.ts";
import { Lifetime } from "./lifetime.ts";
import { randomId } from "./random-id.ts";
import { Refusal } from "./refusal.ts";
import { type AgentRequest, type CommandRequest, PROTOCOL_VERSION } from "./requests.ts";
import { type Connection, comesFrom } from "./server/caller.ts";
import type { Settings } from "./settings.ts";

const MOST_COMMANDS = 128;
const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** One JSON value, several as NDJSON, or nothing. */
export type Reply = object | object[] | undefined;

/** The protocol's operations, apart from HTTP. */
export class Agent {
  readonly #settings: Settings;
  readonly #root: Root;
  readonly #jobs = new Jobs();
  readonly #running = new Set<Execution>();
  readonly #lifetime: Lifetime;
  /** Made at its first use: machines restored from one snapshot share the kernel's, and all that was made at the start. */
  #bootId: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#root = new Root(settings.root);
    this.#lifetime = new Lifetime(settings, () => this.cancelCommands());
  }

  /** Whether the platform should keep this machine though no call is in flight. */
  get busy(): boolean {
    return this.#lifetime.state === "running" || this.#running.size > 0;
  }

  async handle(request: AgentRequest, connection: Connection): Promise<Reply> {
    if (this.#lifetime.state === "over")
      throw new Refusal("SANDBOX_EXPIRED", "This sandbox has reached the end of its life.");
    switch (request.op) {
      case "health":
        this.#bootId ??= randomId();
        return { protocolVersion: PROTOCOL_VERSION, bootId: this.#bootId, root: this.#root.path };
      case "exec": {
        const frames: object[] = await this.#execute(request, request.replyBudget).allFrames();
        const { expiresAt } = this.#lifetime;
        return request.tellExpiry ? frames.with(-1, { ...frames.at(-1), expiresAt }) : frames;
      }
      case "extend":
        if (comesFrom(connection, this.#lifetime.processes)) {
          throw new Refusal("CALLER_REFUSED", "A sandbox cannot extend its own life.");
        }
        return { expiresAt: this.#lifetime.extend(request) };
      case "jobStart":
        return { jobId: await this.#jobs.start(() => this.#execute(request)) };
      case "jobPoll":
        return this.#jobs.poll(request.jobId, request.sinceSeq ?? -1, request.replyBudget ?? Number.POSITIVE_INFINITY);
      case "jobCancel":
        await this.#jobs.cancel(request.jobId);
        return {};
      case "readFile":
        return readPage(this.#root.existing(request.path), request);
      case "writeFile":
        await writeWhole(this.#root.resolve(request.path), request.contentsBase64);
        return undefined;
    }
  }

  cancelCommands(): void {
    for (const execution of this.#running) execution.cancel();
  }

  #execute(request: CommandRequest, replyBudget?: number | null): Execution {
    if (this.#running.size >= MOST_COMMANDS) {
      throw new Refusal("JOB_LIMIT_REACHED", `${MOST_COMMANDS} commands are running. Try again when one has ended.`);
    }
    if (request.lifetimeMs) this.#lifetime.begin(request.lifetimeMs, request.terms);
    const { imageEnv } = this.#settings;
    const execution = new Execution({
      argv: request.command,
      cwd: this.#root.folder(request.cwd ?? "."),
      env: {
        ...(request.inheritEnv && imageEnv),
        PATH: imageEnv.PATH ?? DEFAULT_PATH,
        ...request.env,
        ...this.#lifetime.variables,
      },
      stdin: request.stdinBase64 ?? undefined,
      timeoutMs: request.timeoutMs,
      keptEncodedBytes: replyBudget ?? undefined,
    });
    this.#running.add(execution);
    void execution.ended.then(() => this.#running.delete(execution));
    return execution;
  }
}
