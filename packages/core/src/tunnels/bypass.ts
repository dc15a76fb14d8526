import * as z from "zod/mini";
import type { HeldScript } from "../driver/channel.ts";
import type { Guest } from "../driver/guest.ts";

/**
 * Makes two named pipes and says where. Once it is told that the relay holds them, it joins them to its own stream.
 * No open waits, and either side's end ends both copies, so nothing of it is ever left.
 */
const JOIN_PIPES = `printf SANDPORT >/proc/self/comm
folder=$(mktemp -d /var/tmp/.sandport-relay.XXXXXX || mktemp -d /tmp/.sandport-relay.XXXXXX) || exit
trap 'rm -rf "$folder"' EXIT
mkfifo "$folder/in" "$folder/out" && exec 3<>"$folder/in" 4<>"$folder/out" && echo "$folder" && read -r _ || exit
exec 5>"$folder/in" 6<"$folder/out" 7<&0 3>&- 4>&-
rm -rf "$folder"
cat <&7 >&5 6<&- &
exec cat <&6 5>&- 7<&-`;

const folderLine = z.string().check(z.regex(/^(\/var)?\/tmp\/\.sandport-relay\.\w{6}\n$/));
const LONGEST_LINE = 64;

/** A stream to a relay that goes past its job, and so past the sandbox's disk. It cannot be recovered if it breaks. */
export class Bypass {
  /** Where the relay finds the pipes. */
  folder = "";
  ended = false;
  #script: HeldScript | undefined;
  #onOutput = (chunk: Buffer): void => {
    this.folder += chunk.toString("latin1", 0, LONGEST_LINE);
    if (this.folder.length > LONGEST_LINE) this.close();
  };
  #wake: (() => void) | undefined;

  /** Undefined where there can be none. The job then goes on carrying everything. */
  static async open(guest: Guest, signal: AbortSignal): Promise<Bypass | undefined> {
    const bypass = new Bypass();
    const onOutput = (chunk: Buffer): void => {
      bypass.#onOutput(chunk);
      bypass.#wake?.();
    };
    const onEnd = (): void => bypass.close();
    bypass.#script = await guest.hold?.({ script: JOIN_PIPES, onOutput, onEnd }, signal).catch(() => undefined);
    if (!bypass.#script) return undefined;
    if (signal.aborted) onEnd();
    else signal.addEventListener("abort", onEnd, { once: true });
    while (!bypass.ended && !bypass.folder.includes("\n")) await bypass.news();
    if (bypass.ended || !folderLine.safeParse(bypass.folder).success) return void bypass.close();
    bypass.folder = bypass.folder.trimEnd();
    return bypass;
  }

  /** For when the relay has opened the pipes. Its output is passed on whether or not anyone waits, or it would stall. */
  join(onOutput: (chunk: Buffer) => void): void {
    this.#onOutput = onOutput;
    this.write([Buffer.from("\n")]);
  }

  write(parts: readonly Buffer[]): void {
    this.#script?.write(parts);
  }

  /** Waits for output or the end. Only this keeps the process alive. */
  async news(): Promise<void> {
    if (this.ended) return;
    this.#script?.keepProcessAlive(true);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    this.#script?.keepProcessAlive(false);
  }

  close(): void {
    this.ended = true;
    this.#script?.close();
    this.#wake?.();
  }
}
