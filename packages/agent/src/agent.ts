import { randomUUID } from "node:crypto";
import { endProcesses } from "./commands/end-processes.ts";
import { Execution } from "./commands/execution.ts";
import { Jobs } from "./commands/jobs.ts";
import { Root } from "./files/root.ts";
import { readPage, writeWhole } from "./files/transfer.ts";
import { Refusal } from "./refusal.ts";
import { type AgentRequest, type CommandRequest, PROTOCOL_VERSION } from "./requests.ts";
import type { Settings } from "./settings.ts";

const MOST_COMMANDS = 128;
const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/** Once a lifetime is set, this variable marks the processes that have to end with it. */
const TAG = "SANDPORT_AGENT_BOOT";

/** One JSON value, several as NDJSON, or nothing. */
export type Reply = object | object[] | undefined;

/** The protocol's operations, apart from HTTP. */
export class Agent {
  // Not the kernel's boot id, which machines cloned from one snapshot share.
  readonly #bootId = randomUUID();
  readonly #settings: Settings;
  readonly #root: Root;
  readonly #jobs = new Jobs();
  readonly #running = new Set<Execution>();
  #lifetime: "unset" | "running" | "over" = "unset";

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#root = new Root(settings.root);
  }

  /** Whether the platform should keep this machine though no call is in flight. */
  get busy(): boolean {
    return this.#lifetime === "running" || this.#running.size > 0;
  }

  async handle(request: AgentRequest): Promise<Reply> {
    if (this.#lifetime === "over")
      throw new Refusal("SANDBOX_EXPIRED", "This sandbox has reached the end of its life.");
    switch (request.op) {
      case "health":
        return { protocolVersion: PROTOCOL_VERSION, bootId: this.#bootId, root: this.#root.path };
      case "exec":
        return this.#execute(request, request.replyBudget).allFrames();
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
    if (request.lifetimeMs) this.#setLifetime(request.lifetimeMs);
    const { imageEnv } = this.#settings;
    const execution = new Execution({
      argv: request.command,
      cwd: this.#root.folder(request.cwd ?? "."),
      env: {
        ...(request.inheritEnv && imageEnv),
        PATH: imageEnv.PATH ?? DEFAULT_PATH,
        ...request.env,
        ...(this.#lifetime === "running" && { [TAG]: this.#bootId }),
      },
      stdin: request.stdinBase64 ?? undefined,
      timeoutMs: request.timeoutMs,
      keptEncodedBytes: replyBudget ?? undefined,
    });
    this.#running.add(execution);
    void execution.ended.then(() => this.#running.delete(execution));
    return execution;
  }

  /** The first lifetime holds, so a repeat is harmless and no command can extend it. */
  #setLifetime(ttlMs: number): void {
    if (this.#lifetime !== "unset") return;
    this.#lifetime = "running";
    setTimeout(() => {
      this.#lifetime = "over";
      endProcesses(this.#settings.ownsContainer ? "all" : { variable: `${TAG}=${this.#bootId}` });
      this.cancelCommands();
    }, ttlMs);
  }
}
