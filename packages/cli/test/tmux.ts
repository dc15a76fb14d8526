import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import type { User } from "./users.ts";

/** A terminal window, 100 by 30, with a shell at its prompt. */
export interface Window extends AsyncDisposable {
  /** Types a line, and then Enter. */
  enter(line: string): Promise<void>;
  /** By tmux's names, such as "C-c". */
  press(...keys: string[]): Promise<void>;
  /** Waits until the screen matches, and gives the match. */
  shows(pattern: RegExp): Promise<RegExpExecArray>;
  resize(cols: number, rows: number): Promise<void>;
  /** The terminal's modes, and those of its screen. */
  modes(): Promise<{ stty: string; screen: string }>;
  close(): Promise<void>;
}

const SCREEN_MODES = "other screen #{alternate_on}, cursor #{cursor_flag}, mouse #{mouse_any_flag}";

/** On a tmux server of its own. The shell is sh, since bash would mend modes that a command left behind. */
export async function openWindow({ folder, env }: User): Promise<Window> {
  const run = async (program: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(program, args, { cwd: folder, env })).stdout;
  const tmux = (...args: string[]): Promise<string> => run("tmux", "-S", "tmux.sock", "-f", "/dev/null", ...args);
  const display = async (format: string): Promise<string> => (await tmux("display-message", "-p", format)).trim();
  let closed = false;

  const window: Window = {
    async enter(line) {
      await tmux("send-keys", "-l", `${line}\r`);
    },
    async press(...keys) {
      await tmux("send-keys", ...keys);
    },
    shows: (pattern) =>
      vi.waitFor(
        async () => {
          const screen = await tmux("capture-pane", "-p");
          expect(screen).toMatch(pattern);
          return pattern.exec(screen) as RegExpExecArray;
        },
        { timeout: 60_000, interval: 100 },
      ),
    async resize(cols, rows) {
      await tmux("resize-window", "-x", `${cols}`, "-y", `${rows}`);
    },
    modes: async () => ({
      stty: await run("stty", "-g", "-F", await display("#{pane_tty}")),
      screen: await display(SCREEN_MODES),
    }),
    async close() {
      if (!closed) await tmux("kill-server");
      closed = true;
    },
    [Symbol.asyncDispose]: () => window.close(),
  };
  await tmux("new-session", "-d", "-x", "100", "-y", "30", "env", "PS1=host> ", "sh");
  await window.shows(/host>/);
  return window;
}
