import type { ByteSource, JobSpec } from "../../driver/guest.ts";
import { fingerprint } from "../../formats/fingerprint.ts";
import terminalRelay from "../../generated/terminal-relay.ts";
import type { Link } from "../wire/link.ts";
import { type Payload, sendPayload } from "../wire/payload.ts";
import { hundredths, quote, type Word, words } from "../wire/quote.ts";

/** What the guest's `sp_read_spec` reads, before its payload has been sent. */
export interface GuestSpec {
  readonly jobId: string;
  readonly fingerprint: string;
  readonly header: string;
  readonly body: string;
  /** Functions of the guest that it relies on. A field that an older guest must not ignore is such a function. */
  readonly needs?: readonly string[];
  readonly payload?: ByteSource | undefined;
  /** A long script travels as bytes, because bash takes quadratic time to unquote it. */
  readonly script?: Uint8Array | undefined;
}

/** The kernel's limit on one argument, less a margin. */
const LONGEST_INLINE_SCRIPT_BYTES = 120 * 1024;
/** Room in a script for the rest of a start call. */
const START_BYTES = 3072;

export function environmentLines(env: Readonly<Record<string, string | null>>): string[] {
  return Object.entries(env).map(([name, value]) =>
    value === null ? `sp_unset ${name}` : `sp_set ${words(name, value)}`,
  );
}

export function commandSpec(spec: JobSpec, leaseMs: number, paced: boolean): GuestSpec {
  const { command, stdin, terminal } = spec;
  const settings = {
    sp_cwd: spec.cwd,
    sp_stdin: spec.openStdin ? "open" : stdin?.length ? "given" : undefined,
    sp_python_relay: terminal && terminalRelay,
    sp_merge: spec.mergeOutput ? "1" : undefined,
    // An older guest ignores this. Its reader may then meet a gap, and is told so.
    sp_paced: paced ? "1" : undefined,
    sp_isolated: spec.inheritEnv ? undefined : "1",
  };
  const long = typeof command === "string" && Buffer.byteLength(command) >= LONGEST_INLINE_SCRIPT_BYTES;
  const script = typeof command === "string" && !long ? words("sp_exec_script", command) : "sp_exec_long_script";
  const exec = typeof command === "string" ? script : words("sp_exec_program", ...command);
  const assignments = Object.entries(settings).flatMap(([name, value]) => (value ? [`${name}=${quote(value)}`] : []));
  return {
    jobId: spec.id,
    fingerprint: spec.keyed ? fingerprint(spec) : "-",
    header:
      header("command", spec.timeoutMs ?? 0, spec.attended ? leaseMs : 0, spec.endLeftovers) +
      (terminal ? ` sp_terminal='${terminal.cols} ${terminal.rows}'` : ""),
    needs: terminal ? ["sp_open_terminal"] : [],
    body: [...assignments, "sp_command() {", "sp_inherit", ...environmentLines(spec.env), exec, "}"].join("\n"),
    payload: stdin?.length ? stdin : undefined,
    script: long ? Buffer.from(command) : undefined,
  };
}

export function fileSpec(jobId: string, action: string, args: readonly Word[], payload?: ByteSource): GuestSpec {
  const body = `sp_command() { ${words("sp_change_files", `sp_file_${action}`, ...args)}; }`;
  return { jobId, fingerprint: "-", header: header("file", 0, 0, false), body, needs: [`sp_file_${action}`], payload };
}

function header(kind: string, timeoutMs: number, leaseMs: number, endLeftovers: boolean): string {
  const times = `sp_started_at=${Date.now()} sp_timeout=${hundredths(timeoutMs)} sp_lease=${hundredths(leaseMs)}`;
  return `sp_kind=${kind} ${times} sp_leftovers=${endLeftovers ? "end" : "keep"}`;
}

/** Gives a spec's text, short enough to travel with its start: what does not fit is staged first. */
export async function sendSpec(
  link: Link,
  spec: GuestSpec,
  signal: AbortSignal | undefined,
): Promise<{ text: string; discard(): void }> {
  const room = link.limits.scriptBytes - START_BYTES;
  const size = (text: string): number => Buffer.byteLength(quote(text));
  const sent: Payload[] = [];
  const discard = (): void => {
    for (const payload of sent) payload.discard();
  };
  const send = async (bytes: ByteSource, fits: number): Promise<string> => {
    const payload = await sendPayload(link, bytes, fits - 128, signal);
    sent.push(payload);
    return payload.settings;
  };
  try {
    let { body } = spec;
    if (spec.script) body = `sp_long_script=1; sp_script() { ${await send(spec.script, 0)}; sp_payload; }\n${body}`;
    if (spec.payload) body = `${await send(spec.payload, room - size(body))}\n${body}`;
    if (size(body) > room)
      body = `${await send(Buffer.from(`sp_gzip= sp_staged= sp_inline=\n${body}`), room)} sp_long_spec=1`;
    return { text: `${spec.header}\n${body}`, discard };
  } catch (error) {
    discard();
    throw error;
  }
}
