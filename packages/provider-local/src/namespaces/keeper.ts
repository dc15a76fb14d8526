import type { ChildProcessWithoutNullStreams } from "node:child_process";
import keeperScript from "../generated/namespaces-keeper.ts";
import { cannotStart, diagnose } from "./launch/obstacles.ts";
import { spawnSealed } from "./launch/spawn-sealed.ts";

export interface KeeperPlan {
  readonly folder: string;
  /** The file that will hold the sandbox's name, for the keeper to remove. */
  readonly nameClaim: string | undefined;
  readonly withGateway: boolean;
  readonly launch: readonly string[];
}

/** The creator's side of scripts/keeper.sh, from its start until the sandbox runs. */
export class Keeper {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #withGateway: boolean;
  readonly #closed: Promise<void>;
  #output = "";
  #onOutput = (): void => {};

  constructor({ folder, nameClaim = "", withGateway, launch }: KeeperPlan) {
    const args = ["sandport-keeper", folder, nameClaim, withGateway ? process.execPath : "", ...launch];
    const child = spawnSealed(["/bin/sh", "-c", keeperScript, ...args], { detached: true });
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

  /** Resolves once the sandbox's folder exists, and is the keeper's to remove. */
  held(signal: AbortSignal): Promise<void> {
    return this.#heard(["held\n"], signal);
  }

  async start(lifetimeMs: number, signal: AbortSignal): Promise<void> {
    this.#child.stdin.write(`${Math.max(1, Math.ceil(lifetimeMs / 1000))}\n`);
    await this.#heard(["sandbox ready\n", ...(this.#withGateway ? ["gateway ready\n"] : [])], signal);
  }

  /** A keeper that was not told to start takes this as the creator's death, and cleans up. */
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
