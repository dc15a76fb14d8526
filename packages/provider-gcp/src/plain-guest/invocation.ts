import { SandboxError } from "@sandport/core";
import type { JobSpec } from "@sandport/core/internal";
import type { Invocation } from "../agent/agent-client.ts";
import { RUN_SCRIPT, SCRIPT_VARIABLE } from "../relay/hidden-script.ts";
import { beyondProtocol } from "./session.ts";

/** The protocol demands a timeout. This one, almost 25 days, stands for none. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const ARGUMENT_BYTES = 128 * 1024;
const REQUEST_BYTES = 720 * 1024;

const SHELL = "/bin/sh";
const BASH_OR_SH = `[ -x /bin/bash ] && exec /bin/bash -c "$0"; exec ${SHELL} -c "$0"`;
const MERGED = 'exec "$@" 2>&1';

/** The agent gives a command PATH and nothing else. */
const SCRATCH_ENV = { HOME: "/tmp", TMPDIR: "/tmp", TMP: "/tmp", TEMP: "/tmp" };

/** Refuses what the protocol cannot carry. */
export function invocationOf(spec: JobSpec): Invocation {
  if (spec.stdin || spec.openStdin) throw beyondProtocol("stdin", "Write the input to a file");
  if (spec.keyed) throw beyondProtocol("idempotencyKey", "Leave it out");
  if (spec.endLeftovers) throw beyondProtocol('leftovers: "end"', "Have the command end its children");
  if (spec.env.PATH === null) throw beyondProtocol("removing PATH", "Set it to an empty string");

  const { words, env } = wordsOf(spec.command);
  const variables = Object.entries({ ...(spec.inheritEnv && SCRATCH_ENV), ...spec.env, ...env });
  const invocation = {
    command: spec.mergeOutput ? [SHELL, "-c", MERGED, "sh", ...words] : words,
    timeoutMs: Math.ceil(spec.timeoutMs ?? NO_TIMEOUT_MS),
    cwd: spec.cwd,
    env: Object.fromEntries(variables.filter((variable): variable is [string, string] => variable[1] !== null)),
  };
  const tooLong = words.some((word) => Buffer.byteLength(word) >= ARGUMENT_BYTES);
  if (tooLong || Buffer.byteLength(JSON.stringify(invocation)) > REQUEST_BYTES) {
    const message =
      "On gcp:plain-agent a script must be under 128 KiB, and a command with its env at most 720 KiB. " +
      "Write it to a file and run that.";
    throw new SandboxError("LIMIT_EXCEEDED", message, { effect: "none" });
  }
  return invocation;
}

/** A variable's name counts towards the system's limit, so the very longest scripts fit only in an argument. */
function wordsOf(command: JobSpec["command"]): { words: readonly string[]; env?: Record<string, string> } {
  if (typeof command !== "string") return { words: command };
  if (Buffer.byteLength(`${SCRIPT_VARIABLE}=${command}`) >= ARGUMENT_BYTES) {
    return { words: [SHELL, "-c", BASH_OR_SH, command] };
  }
  return { words: [SHELL, "-c", BASH_OR_SH, RUN_SCRIPT], env: { [SCRIPT_VARIABLE]: command } };
}
