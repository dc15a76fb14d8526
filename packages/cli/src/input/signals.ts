import { InvalidArgumentError } from "commander";

/** Only these have one number on every system. */
const NUMBERED: Record<string, string> = {
  1: "HUP",
  2: "INT",
  3: "QUIT",
  6: "ABRT",
  9: "KILL",
  14: "ALRM",
  15: "TERM",
};

/** "HUP", "sighup" or "1". Whether there is such a signal is for the sandbox to say. */
export function parseSignal(text: string): `SIG${string}` {
  const typed = text.trim().toUpperCase();
  const name = NUMBERED[typed] ?? /^(?:SIG)?([A-Z]+\d?)$/.exec(typed)?.[1];
  if (!name) throw new InvalidArgumentError("Give a signal's name, such as HUP, INT or USR1.");
  return `SIG${name}`;
}
