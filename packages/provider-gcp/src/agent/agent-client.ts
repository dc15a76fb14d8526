import { type ErrorCode, SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import { parseReply } from "../api/json.ts";
import type { Relay } from "../relay/relay.ts";
import { RelayedAnswer } from "../relay/relay-failure.ts";
import { base64Bytes, type Frames, outputFrame, parseFrames } from "./frames.ts";

export interface Invocation {
  readonly command: readonly string[];
  readonly timeoutMs: number;
  readonly cwd?: string | undefined;
  readonly env?: Record<string, string> | undefined;
  /** Asks sandport's agent for the image's environment. Other agents ignore it, and give PATH alone. */
  readonly inheritEnv?: boolean;
}

const health = z.object({
  protocolVersion: z.nullish(z.number()),
  bootId: z.nullish(z.string()),
  root: z.nullish(z.string()),
});
const jobStarted = z.object({ jobId: z.string().check(z.regex(/^[\w-]{1,128}$/)) });
const jobPage = z.object({
  running: z.boolean(),
  finished: z.nullish(z.boolean()),
  frames: z.nullish(z.array(outputFrame)),
  exitCode: z.nullish(z.int()),
  truncated: z.nullish(z.boolean()),
  error: z.nullish(z.object({ code: z.string(), message: z.optional(z.string()) })),
});
const filePage = z.object({
  contentsBase64: base64Bytes,
  totalBytes: z.nullish(z.int()),
  version: z.optional(z.unknown()),
});

export type JobPage = z.infer<typeof jobPage>;

/** Encoded bytes for each stream. Two such streams, encoded once more by the relay, stay under its 2 MB. */
export const STREAM_BUDGET = 650_000;

const REFUSALS: Record<string, ErrorCode> = {
  PATH_NOT_FOUND: "FILE_NOT_FOUND",
  JOB_NOT_FOUND: "JOB_NOT_FOUND",
  JOB_LIMIT_REACHED: "RATE_LIMITED",
  PATH_REFUSED: "GUEST_REFUSED",
  REQUEST_INVALID: "GUEST_REFUSED",
  PROTOCOL_VERSION_MISMATCH: "GUEST_REFUSED",
};
const AGENT_FAILED = "AGENT_OPERATION_FAILED";

/** The plain protocol. Every method sends one request. */
export class AgentClient {
  readonly sandboxId: string;
  readonly #relay: Relay;

  constructor(relay: Relay) {
    this.sandboxId = relay.sandboxId;
    this.#relay = relay;
  }

  health(signal: AbortSignal): Promise<z.infer<typeof health>> {
    return this.#ask(health, { op: "health" }, signal);
  }

  async exec(invocation: Invocation, replyBudget: number, signal: AbortSignal): Promise<Frames> {
    return parseFrames(await this.#send({ op: "exec", ...invocation, replyBudget }, signal));
  }

  async jobStart(invocation: Invocation, signal: AbortSignal): Promise<string> {
    return (await this.#ask(jobStarted, { op: "jobStart", ...invocation }, signal)).jobId;
  }

  jobPoll(jobId: string, sinceSeq: number | null, signal: AbortSignal): Promise<JobPage> {
    return this.#ask(jobPage, { op: "jobPoll", jobId, sinceSeq, replyBudget: STREAM_BUDGET }, signal);
  }

  async jobCancel(jobId: string, signal: AbortSignal): Promise<void> {
    await this.#ask(z.object({}), { op: "jobCancel", jobId }, signal);
  }

  readFile(path: string, offset: number, length: number, signal: AbortSignal): Promise<z.infer<typeof filePage>> {
    return this.#ask(filePage, { op: "readFile", path, offset, length }, signal);
  }

  /** Success is an empty reply. */
  async writeFile(path: string, content: Buffer, signal: AbortSignal): Promise<void> {
    const body = await this.#send({ op: "writeFile", path, contentsBase64: content.toString("base64") }, signal);
    if (body.trim() !== "") parseReply(z.strictObject({}), body, "The agent's reply");
  }

  async #ask<T>(reply: z.ZodMiniType<T>, request: object, signal: AbortSignal): Promise<T> {
    return parseReply(reply, await this.#send(request, signal), "The agent's reply");
  }

  async #send(request: object, signal: AbortSignal): Promise<string> {
    const body = await this.#relay.post("/", { v: 1, ...request }, signal).catch((error: unknown) => {
      if (!SandboxError.is(error) || !(error.cause instanceof RelayedAnswer)) throw error;
      const { agentCode, agentMessage, refused } = error.cause;
      throw this.#failure(agentCode, agentMessage, refused, error.cause);
    });
    // Some relays are said to pass a refusal on inside a 200.
    const [, code, message = ""] = /^([A-Z][A-Z_]+): (.{0,2000})/s.exec(body) ?? [];
    if (code) throw this.#failure(code, message, false, new Error(`${code}: ${message}`));
    return body;
  }

  #failure(code: string, message: string, was4xx: boolean, cause: Error): SandboxError {
    const known = REFUSALS[code];
    const refused = known !== undefined || (was4xx && code !== AGENT_FAILED);
    const errno = code === "PATH_REFUSED" || code === AGENT_FAILED ? errnoIn(message) : undefined;
    return new SandboxError(known ?? "GUEST_REFUSED", `The agent answered ${code}: ${message}`, {
      effect: refused ? "none" : "unknown",
      retryable: known === "RATE_LIMITED" || (!refused && !errno),
      sandboxId: this.sandboxId,
      errno,
      cause,
    });
  }
}

/** Agents name the system's error by its code or by its usual words. */
const ERRNOS: [errno: string, words: string][] = [
  ["EACCES", "permission denied"],
  ["EISDIR", "is a directory"],
  ["ENOTDIR", "not a directory"],
  ["ENOSPC", "no space left"],
  ["EROFS", "read-only file system"],
];

function errnoIn(message: string): string | undefined {
  return ERRNOS.find(([errno, words]) => message.includes(errno) || message.toLowerCase().includes(words))?.[0];
}
