/** Any process can read another's arguments, and `pgrep -f` matches them. So a script travels in this variable. */
export const SCRIPT_VARIABLE = "SANDPORT_SCRIPT";

/** Runs that script, and keeps it from the environment of whatever it starts. */
export const RUN_HIDDEN_SCRIPT = `eval "unset ${SCRIPT_VARIABLE}; $${SCRIPT_VARIABLE}"`;

/**
 * For a service that can only pass a command as its shell's argument: that shell at once gives way to another. Double
 * quotes make a script at most twice as long, where single ones could make it four times.
 */
export function hidingCommand(script: string): string {
  const escaped = script.replace(/[\\"$`]/g, "\\$&");
  return `export ${SCRIPT_VARIABLE}="${escaped}"; exec "\${BASH:-/bin/sh}" -c '${RUN_HIDDEN_SCRIPT}'`;
}
