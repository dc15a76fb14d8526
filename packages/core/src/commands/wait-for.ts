import type * as z from "zod/mini";
import type { Command, CommandEnd } from "../api/command.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import type * as schemas from "../api/schemas.ts";
import { keepTrying } from "../delivery/backoff.ts";
import { START } from "../formats/cursor.ts";
import { execute } from "./follow.ts";
import type { CommandHost } from "./host.ts";
import { parseCommand } from "./job-spec.ts";
import { lastLines } from "./last-lines.ts";
import { LineSplitter } from "./lines.ts";
import { resultOf, untilEnd } from "./output.ts";

type Condition = z.infer<typeof schemas.waitCondition>;
type Signal = AbortSignal | undefined;

/** One look at a condition, which may wait for up to `leftMs`. */
type Look = (leftMs: number) => Promise<{ holds: boolean; end?: CommandEnd | undefined; hint?: string | undefined }>;

export const DEFAULT_WAIT_MS = 60_000;

export async function waitFor(host: CommandHost, jobId: string, condition: Condition, signal: Signal): Promise<void> {
  const { log, times = 1, port, httpPath, command, timeoutMs = DEFAULT_WAIT_MS } = condition;
  const look =
    log !== undefined
      ? lookAtLog(host, jobId, log, times, signal)
      : whileRunning(
          host,
          jobId,
          signal,
          port === undefined ? tryCommand(host, command as Command, signal) : tryPort(host, port, httpPath, signal),
        );
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const { holds, end, hint } = await look(Math.max(deadline - performance.now(), 0));
    if (holds) return;
    if (!end && performance.now() < deadline) continue;
    const why = !end
      ? `it did not come within ${timeoutMs} ms`
      : end.status === "exited"
        ? `the job exited first, with code ${end.exitCode}`
        : `the job ended first (${end.status})`;
    const output = await lastLines(host, jobId, 20, signal).then(quoted, () => "Its output could not be read.");
    const message = [`Job ${jobId} was waited on for ${describe(condition)}, but ${why}.`, hint, output]
      .filter(Boolean)
      .join(" ");
    throw new SandboxError("WAIT_FAILED", message, {
      effect: "none",
      retryable: !end,
      jobId,
      sandboxId: host.sandboxId,
    });
  }
}

function quoted(lines: string[]): string {
  if (lines.length === 0) return "It has written nothing.";
  return `Its last output:\n${lines.map((line) => line.slice(0, 500)).join("\n")}`;
}

function describe({ log, port, httpPath }: Condition): string {
  if (log !== undefined) return `a line that matches ${typeof log === "string" ? JSON.stringify(log) : log}`;
  if (port === undefined) return "a command to exit with 0";
  return httpPath === undefined ? `port ${port} to listen` : `a 2xx or 3xx from ${httpPath} on port ${port}`;
}

function lookAtLog(host: CommandHost, jobId: string, log: string | RegExp, times: number, signal: Signal): Look {
  const matches = ({ text }: { text: string }): boolean =>
    typeof log === "string" ? text.includes(log) : text.search(log) >= 0;
  const splitter = new LineSplitter();
  let position = START;
  let found = 0;
  return async (waitMs) => {
    const { pieces, next, end } = await host.guest.jobs.read(jobId, position, { waitMs, until: "output" }, signal);
    position = next;
    for (const piece of pieces) for (const line of splitter.add(piece)) found += Number(matches(line));
    return { holds: found + splitter.unfinished().filter(matches).length >= times, end };
  };
}

/** Looks again and again, for as long as the job runs. */
function whileRunning(host: CommandHost, jobId: string, signal: Signal, look: Look): Look {
  return (budgetMs) => {
    const since = performance.now();
    const lookOnce = async (): ReturnType<Look> => {
      const { end } = await host.guest.jobs.read(jobId, START, { waitMs: 0, until: "end", newestBytes: 0 }, signal);
      return { ...(await look(since + budgetMs - performance.now())), end };
    };
    return keepTrying(lookOnce, {
      pace: "whileWaiting",
      again: ({ holds, end }) => !holds && !end,
      budgetMs,
      since,
      signal,
    });
  };
}

function tryPort(host: CommandHost, port: number, httpPath: string | undefined, signal: Signal): Look {
  return async () => {
    const state = await host.guest.jobs.probePort(port, httpPath, signal);
    if (state !== "loopback-only" || !(await host.needsOutsideListener?.(port))) return { holds: state !== "closed" };
    return {
      holds: false,
      hint: "The server listens only on the sandbox's own loopback, which a published port cannot reach: bind it to 0.0.0.0.",
    };
  };
}

function tryCommand(host: CommandHost, command: Command, signal: Signal): Look {
  return async (leftMs) => {
    const { spec } = parseCommand("run", command, { timeoutMs: Math.max(leftMs, 500) });
    try {
      return { holds: (await resultOf(execute(host, spec, untilEnd(0), signal), 0)).ok };
    } catch (error) {
      // The job may be about to install it.
      if (SandboxError.is(error, "COMMAND_NOT_FOUND")) return { holds: false, hint: error.message };
      throw error;
    }
  };
}
