import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, openSync, renameSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { promisify } from "node:util";
import type { ShellStream } from "@sandport/core/driver";
import { helperEnv } from "./launch/host-programs.ts";
import { errnoOf, hasReader, PipeWriter, REQUEST_PIPE } from "./state/pipes.ts";

const LIVENESS_CHECK_MS = 100;

/**
 * Asks the sandbox's pid 1 for a shell, on two new named pipes in a folder that the sandbox can only read. So no server
 * runs in the sandbox, and nothing stands between the caller and the shell. Undefined when the sandbox is gone.
 */
export async function openShell(folder: string): Promise<ShellStream | undefined> {
  const isAlive = (): boolean => hasReader(join(folder, REQUEST_PIPE));
  const requests = PipeWriter.open(join(folder, REQUEST_PIPE));
  if (!requests) return undefined;
  const name = randomUUID();
  const pipes = { input: join(folder, "run", `${name}.in`), output: join(folder, "run", `${name}.out`) };
  let shell: PipedShell | undefined;
  try {
    if (!takeFirstPipes(folder, pipes)) await makePipes(pipes);
    shell = new PipedShell(pipes, isAlive);
    if (requests.send(name) !== "sent") throw new Error("its first process takes no requests.");
    return shell;
  } catch (error) {
    shell?.destroy();
    removePipes(pipes);
    if (isAlive()) throw error;
    return undefined;
  } finally {
    requests.close();
  }
}

interface Pipes {
  readonly input: string;
  readonly output: string;
}

/** The supervisor made one pair ahead, which spares the first shell a process. Whoever renames its input has it. */
function takeFirstPipes(folder: string, { input, output }: Pipes): boolean {
  try {
    renameSync(join(folder, "run", "first.in"), input);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
  renameSync(join(folder, "run", "first.out"), output);
  return true;
}

async function makePipes({ input, output }: Pipes): Promise<void> {
  await promisify(execFile)("mkfifo", ["-m", "600", input, output], { env: helperEnv(), cwd: "/" });
}

function removePipes({ input, output }: Pipes): void {
  for (const path of [input, output]) rmSync(path, { force: true });
}

class PipedShell extends Duplex {
  readonly #input: Socket;
  readonly #output: Socket;
  readonly #stopWaiting: () => void;

  constructor(pipes: Pipes, isAlive: () => boolean) {
    super();
    // Linux reports no end of a pipe before it has had a writer, and opens one for both directions without waiting.
    const output = openSync(pipes.output, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      this.#input = new Socket({ fd: openSync(pipes.input, constants.O_RDWR), readable: false });
    } catch (error) {
      closeSync(output);
      throw error;
    }
    this.#output = new Socket({ fd: output, writable: false });

    // Until the shell holds the pipes, they cannot tell of the sandbox's end.
    const watch = setInterval(() => this.#unlessAlive(isAlive), LIVENESS_CHECK_MS);
    this.#stopWaiting = () => {
      clearInterval(watch);
      removePipes(pipes);
    };
    this.#output.once("data", this.#stopWaiting);
    this.#output.on("data", (chunk: Buffer) => this.push(chunk) || this.#output.pause());
    this.#output.on("end", () => this.push(null));
    for (const socket of [this.#input, this.#output]) socket.on("error", (error) => this.destroy(error));
  }

  ref(): void {
    this.#output.ref();
  }

  unref(): void {
    this.#output.unref();
  }

  override _read(): void {
    this.#output.resume();
  }

  override _write(chunk: Buffer, _: BufferEncoding, done: (error?: Error | null) => void): void {
    this.#input.write(chunk, done);
  }

  override _writev(chunks: { chunk: Buffer }[], done: (error?: Error | null) => void): void {
    this.#input.cork();
    for (const [index, { chunk }] of chunks.entries()) {
      this.#input.write(chunk, index === chunks.length - 1 ? done : undefined);
    }
    this.#input.uncork();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#input.destroy();
    this.#output.destroy();
    this.#stopWaiting();
    done(error);
  }

  #unlessAlive(isAlive: () => boolean): void {
    try {
      if (!isAlive()) this.destroy();
    } catch (error) {
      this.destroy(error as Error);
    }
  }
}
