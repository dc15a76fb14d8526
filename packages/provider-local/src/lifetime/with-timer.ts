import type { Socket } from "node:net";
import { SandboxError } from "@sandport/core";
import type { Driver, DriverContext } from "@sandport/core/driver";
import { messageOf, withDeadline } from "@sandport/core/internal";
import { startInBackground } from "../background/start.ts";
import type { Placement } from "../ownership/placement.ts";
import type { TimerNews } from "./timer-news.ts";

/** A process has one timer for each backend. */
const timers = new Map<string, Promise<Socket>>();

function timerFor(placement: Placement): Promise<Socket> {
  const key = JSON.stringify(placement);
  const timer: Promise<Socket> =
    timers.get(key) ??
    startInBackground("sandport-timer", placement, () => timers.get(key) === timer && timers.delete(key));
  timers.set(key, timer);
  return timer;
}

function send(timer: Socket, news: TimerNews): void {
  timer.write(`${JSON.stringify(news)}\n`);
}

/**
 * For a backend whose own timer cannot be moved, and so is set to the ceiling. A process on this host keeps each
 * deadline instead, where neither a pause, nor code in the sandbox, nor the client's death reaches it.
 */
export function withTimer(driver: Driver, placement: () => Promise<Placement>, context: DriverContext): Driver {
  const timer = (): Promise<Socket> => placement().then(timerFor);

  async function tellRunningTimer(news: TimerNews): Promise<void> {
    const running = await timers.get(JSON.stringify(await placement()))?.catch(() => undefined);
    if (running) send(running, news);
  }

  function warnOfNoTimer(error: unknown): void {
    if (SandboxError.is(error, "ABORTED")) return;
    const message = `${process.execPath} could not be started as a timer (${messageOf(error)}), so the sandbox may outlast its lifetime until a client next looks at it.`;
    context.emit({ type: "warning", operation: "create", message });
  }

  return {
    ...driver,
    async prepare(spec, signal) {
      // Starting it overlaps with the steps that follow.
      timer().catch(() => {});
      await driver.prepare?.(spec, signal);
    },
    async create(spec, signal) {
      const { token, ttlMs, idleTimeoutMs = ttlMs } = spec;
      const dueAt = Date.now() + Math.min(ttlMs, idleTimeoutMs);
      const told = withDeadline("timer", context.budgets().requestMs / 2, signal, timer).then(
        (started) => send(started, { is: "coming", token, dueAt }),
        warnOfNoTimer,
      );
      // A microVM runs from its create on. A container has a timer of its own inside, and need not wait.
      if (driver.traits.isolation === "microvm") await told;
      const tellLater = (news: TimerNews): void => void told.then(() => tellRunningTimer(news)).catch(() => {});
      try {
        const record = await driver.create(spec, signal);
        tellLater({ is: "made", token, id: record.id });
        return record;
      } catch (error) {
        // A name may be taken by this very create, if a relay sent it twice. The timer then looks for the token.
        if (SandboxError.is(error) && error.effect === "none" && error.code !== "CONFLICT")
          tellLater({ is: "refused", token });
        throw error;
      }
    },
    async boot(id, signal) {
      await driver.boot?.(id, signal);
      // Once create has resolved, the client may be killed.
      await withDeadline("timer", context.budgets().requestMs / 4, signal, async () => {
        await timers.get(JSON.stringify(await placement()));
      }).catch(() => {});
    },
    async delete(id, signal) {
      await driver.delete(id, signal);
      void tellRunningTimer({ is: "deleted", id }).catch(() => {});
    },
  };
}
