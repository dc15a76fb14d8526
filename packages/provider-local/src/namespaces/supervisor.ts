import type { ChildProcessWithoutNullStreams } from "node:child_process";
import supervisorScript from "../generated/namespaces-supervisor.ts";
import { cannotStart, diagnose } from "./launch/obstacles.ts";
import { spawnSealed } from "./launch/spawn-sealed.ts";

export interface SupervisorPlan {
  readonly folder: string;
  /** The file that will hold the sandbox's name, for the supervisor to remove. */
  readonly nameClaim: string | undefined;
  /** The cgroup that will hold the sandbox, for the supervisor to remove. */
  readonly cgroup?: string | undefined;
  readonly withGateway: boolean;
  readonly launch: readonly string[];
}

/** The creator's side of scripts/supervisor.sh, from its start until the sandbox runs. */
export class Supervisor {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #withGateway: boolean;
  readonly #closed: Promise<void>;
  #output = "";
  #onOutput = (): void => {};

  constructor({ folder, nameClaim = "", cgroup = "", withGateway, launch }: SupervisorPlan) {
    const args = ["sandport-supervisor", folder, nameClaim, cgroup, withGateway ? process.execPath : "", ...launch];
    const child = spawnSealed(["/bin/sh", "-c", supervisorScript, ...args], { detached: true });
    const hear = (text: string): void => {
      this.#output += text;
      this.#onOutput();
    };
    this.#closed = new Promise((resolve) => {
      child.on("close", () => resolve());
      child.on("error", (error) => resolve(hear(error.message)));
    });
    // Out of descriptors, Node gives a child without streams, and the error a moment later.
    child.stdin?.on("error", () => {});
    for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", hear);
    this.#child = child;
    this.#withGateway = withGateway;
  }

  /** Resolves once the sandbox's folder exists, and is the supervisor's to remove. */
  held(signal: AbortSignal): Promise<void> {
    return this.#heard(["held\n"], signal);
  }

  async start(
    { expiresAt, idleTimeoutMs = 0 }: { expiresAt: number; idleTimeoutMs?: number | undefined },
    signal: AbortSignal,
  ): Promise<void> {
    const idleSeconds = Math.ceil(idleTimeoutMs / 1000);
    const firstWait = Math.max(1, Math.min(Math.ceil((expiresAt - Date.now()) / 1000), idleSeconds || Infinity));
    this.#child.stdin.write(`${firstWait} ${expiresAt} ${idleSeconds}\n`);
    await this.#heard(["sandbox ready\n", ...(this.#withGateway ? ["gateway ready\n"] : [])], signal);
  }

  /** A supervisor that was not told to start takes this as the creator's death, and cleans up. */
  letGo(): void {
    for (const stream of this.#child.stdio ?? []) stream?.destroy();
    this.#child.unref();
  }

  #heard(lines: readonly string[], signal: AbortSignal): Promise<void> {
    let abort = (): void => {};
    return new Promise<void>((resolve, reject) => {
      signal.throwIfAborted();
      abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort);
      this.#onOutput = () => {
        if (lines.every((line) => this.#output.includes(line))) resolve();
      };
      this.#onOutput();
      void this.#closed.then(() => reject(cannotStart(diagnose(this.#output.replace(/^(held|\w+ ready)\n/gm, "")))));
    }).finally(() => signal.removeEventListener("abort", abort));
  }
}
