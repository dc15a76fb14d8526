import { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ShellStream } from "@sandport/core/driver";
import enter from "../generated/image-enter.ts";
import type { Connection, Exec } from "./sdk.ts";

type Stdin = NonNullable<Awaited<ReturnType<Exec["takeStdin"]>>>;

/** The package's protocol has a largest message. */
const WRITE_BYTES = 256 * 1024;

export async function openShell(connection: Connection, activityFile: string): Promise<ShellStream> {
  const exec = await connection.execStreamWith("/bin/sh", (options) =>
    options.args(["-c", enter, "sh", "", activityFile]).stdinPipe(),
  );
  const stdin = await exec.takeStdin();
  if (!stdin) throw new Error("microsandbox gave the shell no standard input.");
  return new ExecStream(exec, stdin);
}

/** A native read cannot be unreferenced, so this has one pending only between `ref` and `unref`. */
class ExecStream extends Duplex {
  readonly #exec: Exec;
  readonly #stdin: Stdin;
  #wanted = false;
  #receiving = false;

  constructor(exec: Exec, stdin: Stdin) {
    super({ read() {} });
    this.#exec = exec;
    this.#stdin = stdin;
  }

  ref(): void {
    this.#wanted = true;
    if (!this.#receiving) this.#receive().catch((error) => this.destroy(error));
  }

  unref(): void {
    this.#wanted = false;
  }

  async #receive(): Promise<void> {
    this.#receiving = true;
    while (this.#wanted && !this.destroyed) {
      const event = await this.#exec.recv();
      if (!event || event.kind === "exited") return void this.push(null);
      if (event.kind === "stdout") this.push(event.data);
      // By then the reader has seen this output, and said whether it wants more.
      await nextTurn();
    }
    this.#receiving = false;
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: (error?: Error | null) => void): void {
    const send = async (): Promise<void> => {
      for (let at = 0; at < chunk.length; at += WRITE_BYTES) {
        await this.#stdin.write(chunk.subarray(at, at + WRITE_BYTES));
      }
    };
    send().then(() => done(), done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    // An idle shell ends with its input. A busy one is killed, to end the read that is pending.
    const closing = this.#receiving ? this.#exec.kill() : this.#stdin.close();
    closing.catch(() => {});
    done(error);
  }
}
