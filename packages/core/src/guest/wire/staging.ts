import { SandboxError } from "../../api/sandbox-error.ts";
import { retryRead } from "../../delivery/retry.ts";
import { randomId } from "../../formats/random-id.ts";
import { refusal } from "../files/refusal.ts";
import type { Link } from "./link.ts";
import type { Frame } from "./reply.ts";

/** Links to guests that cannot put pieces into one file. */
const needFileEach = new WeakSet<Link>();

/**
 * One payload's pieces, on their way to the guest's spool. Where input is direct they go into one file, which a write
 * can then rename instead of copying. Elsewhere each is a file.
 */
export class Staging {
  readonly name = randomId();
  readonly #link: Link;
  readonly #signal: AbortSignal | undefined;
  #count = 0;
  #bytes = 0;
  /** Whether the first piece has made the one file. */
  #first: Promise<boolean> | undefined;
  #inOneFile = false;
  #settled = true;

  constructor(link: Link, signal: AbortSignal | undefined) {
    this.#link = link;
    this.#signal = signal;
  }

  get begun(): boolean {
    return this.#count > 0;
  }

  /** No try has failed. One that has may still be reading its piece here, or writing it there. */
  get settled(): boolean {
    return this.#settled;
  }

  /** Shell assignments for the job's spec, once every piece has been added. */
  get settings(): string {
    if (!this.#inOneFile) return `sp_staged=${this.name} sp_pieces=${this.#count}`;
    return `sp_staged=${this.name} sp_pieces=1 sp_movable=${this.#settled ? 1 : ""}`;
  }

  /** May be called again before it has settled. */
  async add(input: Buffer): Promise<void> {
    const link = this.#link;
    const [file, offset] = [`${this.name}.${this.#count++}`, this.#bytes];
    this.#bytes += input.length;
    this.#first ??= this.#beginOneFile(input);
    if (!(await this.#first)) {
      await this.#store(() =>
        link.send({ operation: "stage", args: [file, input.length], input, parse }, this.#signal),
      );
    } else if (offset > 0) await this.#storeAt(offset, input);
  }

  async #beginOneFile(input: Buffer): Promise<boolean> {
    const { directInput, inputBytes } = this.#link.limits;
    if (!directInput || !inputBytes || needFileEach.has(this.#link) || input.length === 0) return false;
    try {
      await this.#storeAt(0, input);
      this.#inOneFile = true;
    } catch (error) {
      if (!SandboxError.is(error, "UNSUPPORTED")) throw error;
      needFileEach.add(this.#link);
    }
    return this.#inOneFile;
  }

  #storeAt(offset: number, input: Buffer): Promise<void> {
    const args = [`${this.name}.0`, offset, input.length] as const;
    return this.#store(() =>
      this.#link.send({ operation: "stage-at", args, input, direct: true, parse }, this.#signal),
    );
  }

  async #store(send: () => Promise<Frame | undefined>): Promise<void> {
    const attempt = (): Promise<Frame | undefined> =>
      send().catch((error: unknown) => {
        this.#settled = false;
        throw error;
      });
    const failure = await retryRead(attempt, this.#link.retrying("stage", this.#signal));
    if (failure) throw refusal("store the data in the sandbox", failure.body.toString(), { effect: "none" });
  }
}

function parse([failure]: Frame[]): Frame | undefined {
  return failure;
}
