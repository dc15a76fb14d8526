import * as z from "zod/mini";
import type { TerminalSize } from "../api/command.ts";
import { unsupported } from "../api/parse-input.ts";

export const DEFAULT_TERMINAL_SIZE: TerminalSize = { cols: 80, rows: 24 };

const SIDE = "must be a whole number from 1 to 65535";
const side = z.int(SIDE).check(z.minimum(1, SIDE), z.maximum(65535, SIDE));
export const terminalSize = z.strictObject({ cols: side, rows: side }, "must be { cols, rows }");

/** Linux's, whatever the caller's own system has. */
const SIGNALS =
  "ABRT ALRM BUS CHLD CONT FPE HUP ILL INT IO KILL PIPE PROF PWR QUIT SEGV STOP SYS TERM TRAP TSTP TTIN TTOU URG USR1 USR2 VTALRM WINCH XCPU XFSZ";
export const signalName = z.enum(
  SIGNALS.split(" ").map((name) => `SIG${name}`),
  'must name a Linux signal, such as "SIGINT"',
);

/** For a method that a driver's own guest may lack. */
export function beyondGuest(feature: string): never {
  throw unsupported(
    `${feature} needs sandport's own guest, which this provider's sandboxes do not run. Use another runtime.`,
  );
}
