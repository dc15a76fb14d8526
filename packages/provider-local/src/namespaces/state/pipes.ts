import { closeSync, constants, openSync, writeSync } from "node:fs";

/** In a sandbox's folder: the pipe on which its pid 1 is asked for shells. The name is a stored format. */
export const REQUEST_PIPE = "run/door";

export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The writing end of a named pipe. Unlike a pid, "does anyone read this?" holds across reboots and containers. */
export class PipeWriter {
  readonly #fd: number;

  private constructor(fd: number) {
    this.#fd = fd;
  }

  /** Undefined when the pipe is gone, or nobody reads it. */
  static open(path: string): PipeWriter | undefined {
    try {
      return new PipeWriter(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
    } catch (error) {
      if (["ENXIO", "ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "")) return undefined;
      throw error;
    }
  }

  /** Never waits. A short line is written whole or not at all. */
  send(line: string): "sent" | "full" | "unread" {
    try {
      writeSync(this.#fd, `${line}\n`);
      return "sent";
    } catch (error) {
      if (errnoOf(error) === "EAGAIN") return "full";
      if (errnoOf(error) === "EPIPE") return "unread";
      throw error;
    }
  }

  close(): void {
    closeSync(this.#fd);
  }
}

export function hasReader(path: string): boolean {
  const writer = PipeWriter.open(path);
  writer?.close();
  return writer !== undefined;
}
