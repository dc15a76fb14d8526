import { SANDBOX_PORT } from "./relay.ts";

const QUEUED = "sandport-calls-queue";
const BODY = JSON.stringify({ command: ":", cwd: "/" });
const HEAD = [
  "POST /exec HTTP/1.1",
  "Host: localhost",
  "Content-Type: application/json",
  `Content-Length: ${BODY.length}`,
];
const REQUEST = [...HEAD, "Connection: close", "", BODY].join("\\r\\n");

/** `read` ends with a status over 128 only when its time is up. */
const CHECK = `(exec 3<>/dev/tcp/127.0.0.1/${SANDBOX_PORT} && printf '${REQUEST}' >&3 || exit
read -r -t 5 _ <&3; [ $? -gt 128 ]) 2>/dev/null && echo ${QUEUED} >&2`;

/**
 * Whether the server in Google's image runs one call at a time, which Google does not say. A call finds out at no cost
 * in requests: it sends the server another from inside, and sees whether that is answered meanwhile. Every sandbox has
 * the same image, so one answer serves a provider.
 */
export class QueueCheck {
  #callsQueue: boolean | undefined;

  get callsQueue(): boolean {
    return this.#callsQueue ?? false;
  }

  /** Shell text for the start of a call, while the answer is unknown. A short command is not held up for it. */
  scriptFor(operation: string): string | undefined {
    return this.#callsQueue === undefined && (operation === "init" || operation === "poll") ? CHECK : undefined;
  }

  /** Takes the standard error of a call that began with the script. */
  learn(stderr: string): void {
    this.#callsQueue = stderr.includes(QUEUED);
  }
}
