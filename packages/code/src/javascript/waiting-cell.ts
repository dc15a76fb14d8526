import { closeSync, constants, openSync, readFileSync, statSync, unlinkSync } from "node:fs";
import type { Frame } from "../frames.ts";
import { unlessGone, writeLine } from "./wiring.ts";

export type Stream = "stdout" | "stderr";

const STREAM_BYTES = 1024 * 1024;

/** A cell, and the process of shell/cell.sh that waits for it. */
export class WaitingCell {
  readonly #folder: string;
  readonly #waiter: number;
  readonly #path: string;
  readonly #room = { stdout: STREAM_BYTES, stderr: STREAM_BYTES };
  #reply = -1;

  constructor(folder: string, line: string) {
    const [waiter, name] = line.split(" ");
    this.#folder = folder;
    this.#waiter = Number(waiter);
    this.#path = `${folder}/${name}`;
  }

  get isAwaited(): boolean {
    const identify = (path: string): string | undefined =>
      unlessGone(() => {
        const { dev, ino } = statSync(path);
        return `${dev} ${ino}`;
      });
    const held = identify(`/proc/${this.#waiter}/fd/3`);
    return held !== undefined && held === identify(`${this.#folder}/alive`);
  }

  /** Gives the request, unless the cell's job was cancelled while it waited. */
  take(): string | undefined {
    return unlessGone(() => {
      const request = readFileSync(this.#path, "utf8");
      unlinkSync(this.#path);
      if (!this.isAwaited) return undefined;
      this.#reply = openSync(`/proc/${this.#waiter}/fd/5`, constants.O_WRONLY);
      return request;
    });
  }

  write(line: string): void {
    unlessGone(() => writeLine(this.#reply, line));
  }

  send(frame: Frame): void {
    this.write(JSON.stringify(frame));
  }

  print(type: Stream, data: Buffer): void {
    const room = this.#room[type];
    this.#room[type] -= data.length;
    if (data.length > 0 && room > 0) this.send({ type, data: data.subarray(0, room).toString("base64") });
    if (room >= 0 && room < data.length) this.send({ type: "truncated" });
  }

  release(): void {
    closeSync(this.#reply);
    if (this.isAwaited) unlessGone(() => process.kill(this.#waiter, "SIGPIPE"));
  }
}
