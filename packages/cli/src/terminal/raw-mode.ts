import { spawn, spawnSync } from "node:child_process";

/** Undoes what a full-screen program leaves on when it is cut off. On a screen that is in order, it changes nothing. */
const SCREEN_RESET = [
  "\x1b[?1049h\x1b[?1049l", // The main screen. Leaving the other one without entering it would move the cursor.
  "\x1b7\x1b[r\x1b8", // All of it scrolls.
  "\x1b[0m\x1b[?7h\x1b[?25h", // Plain text that wraps, and a cursor.
  "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l", // No reports of mouse, focus or pastes.
  "\x1b[?1l\x1b>", // Ordinary arrow keys and keypad.
].join("");

/** Its input ends when this process does. The user's shell may have set modes of its own by then, and they stay. */
const RESTORE_AFTER_DEATH = 'read -r _; printf %s "$3"; [ "$(stty -g <&3)" != "$2" ] || stty "$1" <&3';

/**
 * Hands every key to this process, Ctrl-C included, and lets output through unchanged. Gives the function that puts the
 * terminal back. If this process dies without calling it, a small shell does the same.
 */
export function enterRawMode(ownsScreen: boolean): () => void {
  const { stdin, stdout } = process;
  const reset = ownsScreen ? SCREEN_RESET : "";
  const before = withTerminal("stty -g <&3");
  stdin.setRawMode(true);
  // Node's raw mode still turns \n into \r\n, where a full-screen program means "one line down".
  const during = withTerminal(ownsScreen ? "stty -opost <&3 && stty -g <&3" : "stty -g <&3");
  const restorer =
    before && during
      ? spawn("sh", ["-c", RESTORE_AFTER_DEATH, "sh", before, during, reset], {
          stdio: ["pipe", ownsScreen ? "inherit" : "ignore", "ignore", stdin.fd],
          detached: true,
        })
      : undefined;
  // Without a restorer the session still works, and a terminal that has hung up has no modes to restore.
  for (const source of [restorer, stdin]) source?.on("error", () => {});
  return () => {
    stdin.setRawMode(false);
    if (reset) stdout.write(reset);
    restorer?.kill();
  };
}

/** Undefined where there is no sh or stty, as on Windows. As descriptor 0, the terminal would be made blocking. */
function withTerminal(script: string): string | undefined {
  const { status, stdout } = spawnSync("sh", ["-c", script], {
    stdio: ["ignore", "pipe", "ignore", process.stdin.fd],
    encoding: "utf8",
  });
  return status === 0 ? stdout.trim() : undefined;
}
