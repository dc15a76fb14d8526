import { SandboxError } from "@sandport/core";
import type { ExtendRequest } from "@sandport/core/driver";
import { goneError } from "@sandport/core/internal";
import { ACTIVITY_FILE, idleTimeoutOf, termOf } from "../images/labels.ts";
import { moveDeadline } from "../lifetime/extension.ts";
import { type Containers, recordOf } from "./containers.ts";
import { addDeadline, readDeadlines, removeDeadlines } from "./deadlines.ts";
import { askScript } from "./engine/exec.ts";
import { withLatest } from "./look-up.ts";
import { removeSandbox } from "./removal.ts";

/** Leaves first-process.sh a note that the sandbox has $1 seconds left. This also counts as activity. */
const TELL = `read -r now _ </proc/uptime
[ ! -e ${ACTIVITY_FILE} ] || echo >${ACTIVITY_FILE}
true >"/dev/shm/.sandport-ends-$((\${now%.*} + $1))" && kill -WINCH 1 && echo told || echo failed`;

export async function extendSandbox(
  containers: Containers,
  id: string,
  request: ExtendRequest,
  signal: AbortSignal,
): Promise<Date> {
  const { engine } = containers;
  const [container, earlier] = await Promise.all([containers.require(id, signal), readDeadlines(engine, id, signal)]);
  const term = termOf(withLatest(recordOf(container), earlier), container.Config.Labels ?? {});
  const expiresAt = await moveDeadline(term, request, (at) => addDeadline(engine, { id, at }, signal));
  if (!expiresAt) {
    await removeSandbox(containers, id, signal);
    throw goneError(id);
  }
  await Promise.all([
    tellFirstProcess(containers, id, signal),
    removeDeadlines(
      engine,
      earlier.filter(({ at }) => at < expiresAt.getTime()),
      signal,
    ),
  ]);
  return expiresAt;
}

/** Brings the timer inside up to date. A paused container is left, to be told when it is resumed. */
export async function tellFirstProcess(containers: Containers, id: string, signal: AbortSignal): Promise<void> {
  const { engine } = containers;
  const [container, deadlines] = await Promise.all([containers.require(id, signal), readDeadlines(engine, id, signal)]);
  const { state, expiresAt } = withLatest(recordOf(container), deadlines);
  const hasNews = deadlines.length > 0 || idleTimeoutOf(container.Config.Labels ?? {});
  if (state !== "running" || !hasNews) return;
  const seconds = Math.ceil((Number(expiresAt) - Date.now()) / 1000);
  const answer = await askScript(engine, id, { text: TELL, args: [String(seconds)] }, signal).catch(
    (error: unknown) => {
      // It was paused or removed meanwhile, which the next try will find.
      if (SandboxError.is(error, "CONFLICT") || SandboxError.is(error, "NOT_FOUND")) return error.message;
      throw error;
    },
  );
  if (answer === "told") return;
  const message = `Sandbox ${id} could not be told of its new expiry, and may end at the old one. It needs a writable /dev/shm, and room for one more process.`;
  throw new SandboxError("SANDBOX_UNREACHABLE", message, {
    effect: "unknown",
    retryable: true,
    sandboxId: id,
    cause: answer,
  });
}
