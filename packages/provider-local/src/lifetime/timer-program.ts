import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { poll, withDeadline } from "@sandport/core/internal";
import { type Sandboxes, sandboxesAt } from "../background/sandboxes.ts";
import { placementSchema } from "../ownership/placement.ts";
import { timerNews } from "./timer-news.ts";

/** Timers stop while the host sleeps, so none is longer. With the client gone, it is also the time between looks. */
const LONGEST_WAIT_MS = 10_000;
const REQUEST_MS = 30_000;
/** For a backend that does not answer, and for a create that has yet to show. */
const GIVE_UP_MS = 5 * 60_000;

interface Followed {
  readonly token: string;
  id?: string | undefined;
  dueAt: number;
}

/** Ends the sandboxes that one client made when their time is up, and exits once they and the client are gone. */
export function runTimer(settings: unknown, lifeline: Socket): void {
  const placement = placementSchema.parse(settings);
  if (placement.runtime === "namespaces") throw new Error("A supervisor keeps this runtime's time.");
  const sandboxes = sandboxesAt(placement);
  const followed = new Map<string, Followed>();
  let clientLives = true;
  // So that `killall node` passes it by.
  process.title = "sandport-timer";

  function drop(token: string | undefined): void {
    if (token) followed.delete(token);
    if (!clientLives && followed.size === 0) process.exit(0);
  }

  async function follow(sandbox: Followed): Promise<void> {
    followed.set(sandbox.token, sandbox);
    for (;;) {
      await delay(Math.max(Math.min(sandbox.dueAt - Date.now(), LONGEST_WAIT_MS), 0));
      if (!followed.has(sandbox.token)) return;
      if (clientLives && Date.now() < sandbox.dueAt) continue;
      const attempt = () => withDeadline("expire", REQUEST_MS, undefined, (signal) => look(sandboxes, sandbox, signal));
      const dueAt = await poll(() => attempt().catch(() => undefined), { timeoutMs: GIVE_UP_MS });
      if (typeof dueAt !== "number") return drop(sandbox.token);
      sandbox.dueAt = dueAt;
    }
  }

  createInterface(lifeline)
    .on("error", () => {})
    .on("line", (line) => {
      const news = timerNews.parse(JSON.parse(line));
      if (news.is === "coming") void follow({ token: news.token, dueAt: news.dueAt });
      else if (news.is === "made") Object.assign(followed.get(news.token) ?? {}, { id: news.id });
      else if (news.is === "refused") drop(news.token);
      else drop([...followed.values()].find(({ id }) => id === news.id)?.token);
    });
  lifeline.on("close", () => {
    clientLives = false;
    drop(undefined);
  });
}

/** Ends the sandbox if it is due, or else gives the time when it next could be. Undefined while it has yet to show. */
async function look(
  sandboxes: Sandboxes,
  sandbox: Followed,
  signal: AbortSignal,
): Promise<number | "gone" | undefined> {
  const { token } = sandbox;
  sandbox.id ??= (await sandboxes.find({ token }, signal)).find(({ label }) => label?.includes(token))?.id;
  const { id } = sandbox;
  if (!id) return undefined;
  const record = await sandboxes.get(id, signal);
  const idleInMs = record && (await sandboxes.timeUntilIdle?.(id));
  if (record?.expiresAt && (idleInMs === undefined || idleInMs > 0)) {
    return Math.min(record.expiresAt.getTime(), Date.now() + (idleInMs ?? Number.POSITIVE_INFINITY));
  }
  // One that ended by itself may have left its extensions behind.
  await sandboxes.delete(id, signal);
  return "gone";
}
