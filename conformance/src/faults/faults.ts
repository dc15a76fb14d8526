import { setTimeout as delay } from "node:timers/promises";
import { SandboxError } from "@sandport/core";
import type { Call, Interceptor } from "./call.ts";

export const BACKEND_WORDS = "the backend's own words";
const cause = new Error(BACKEND_WORDS);

const lost = (): SandboxError =>
  new SandboxError("PROVIDER_UNAVAILABLE", "The connection was reset.", { effect: "unknown", retryable: true, cause });

/** What a backend says both of a sandbox that has ended and of one that is merely silent. */
const badGateway = (): SandboxError =>
  new SandboxError("SANDBOX_UNREACHABLE", "Bad gateway.", { effect: "unknown", retryable: true, cause });

export const throttled = (retryAfterMs?: number): SandboxError =>
  new SandboxError("RATE_LIMITED", "Too many requests.", { effect: "none", retryable: true, cause, retryAfterMs });

const fail = (error: () => SandboxError) => (): Promise<never> => Promise.reject(error());

/** A driver's reply is no bytes: a driver that cannot parse one reports it as lost. */
const damage = (change: (reply: Uint8Array) => Uint8Array) => async (call: Call) => {
  const reply = await call.send();
  if (reply instanceof Uint8Array) return change(reply);
  throw lost();
};

function silence({ signal }: Call): Promise<never> {
  return new Promise((_, reject) => {
    if (signal.aborted) reject(lost());
    signal.addEventListener("abort", () => reject(lost()), { once: true });
  });
}

/** Garbling breaks a reply's framing and encoding. Like TCP, a channel is trusted not to flip bits unnoticed. */
const JUNK = Buffer.from("\0\xff<garbled>\xfe\0", "latin1");

export const faults = {
  "drop-request": fail(lost),
  "drop-reply": async (call) => {
    await call.send();
    throw lost();
  },
  "cut-reply": damage((reply) => reply.subarray(0, reply.length >> 1)),
  "empty-reply": damage(() => new Uint8Array()),
  "garble-reply": damage((reply) =>
    Buffer.concat([reply.subarray(0, reply.length >> 1), JUNK, reply.subarray(reply.length >> 1)]),
  ),
  /** The caller hears of a failure at once, while the request races its recovery. */
  "race-request": async (call) => {
    call.send(AbortSignal.timeout(60_000)).catch(() => {});
    throw lost();
  },
  "delay-request": async (call) => {
    await delay(300);
    return call.send();
  },
  "duplicate-request": async (call) => (await Promise.all([call.send(), call.send()]))[1],
  /** A relay got no reply, tried again by itself, and was throttled. */
  "relay-retry": async (call) => {
    await call.send();
    throw throttled();
  },
  hang: silence,
  "hang-reply": async (call) => {
    await call.send();
    return silence(call);
  },
  throttle: fail(throttled),
  deny: fail(() => new SandboxError("ACCESS_DENIED", "Permission denied.", { effect: "none", cause })),
  unreachable: fail(badGateway),
  "unreachable-reply": async (call) => {
    await call.send();
    throw badGateway();
  },
} satisfies Record<string, Interceptor>;

export type Fault = keyof typeof faults;
