import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { describeUnless, missingProgram } from "../../../tests/support/requirements.ts";
import { openWindow, type Window } from "./tmux.ts";
import { succeeded, type User, useUsers } from "./users.ts";

const newUser = useUsers();
const PATIENTLY = { timeout: 60_000, interval: 250 };

/** Takes the other screen, hides the cursor, asks for the mouse, and then moves one line down with \n. */
const FULL_SCREEN = String.raw`stty raw -echo; printf '\033[?1049h\033[H\033[?25l\033[?1000hfull\nscreen'; exec sleep 600`;

/** Gives the pid of `sandport`, once the program has drawn. */
async function startFullScreen({ folder }: User, window: Window, command: string): Promise<number> {
  await writeFile(join(folder, "program"), FULL_SCREEN);
  await window.enter(`sh -c 'echo $$ > pid; exec sandport ${command} sh -c "$(cat program)"'; echo "code $?"`);
  await window.shows(/^full\n {4}screen/);
  return Number(await readFile(join(folder, "pid"), "utf8"));
}

describeUnless(missingProgram("tmux"), "at a terminal", () => {
  test.concurrent("shell passes on keys, Ctrl-C and the window's size, and exits as the shell did", async () => {
    const user = await newUser();
    succeeded(await user.sandport("create", "dev"));
    await using window = await openWindow(user);
    const before = await window.modes();
    await window.enter('sandport shell -e WHERE=inside dev; echo "code $?"');
    await vi.waitFor(async () => expect(await window.modes()).not.toEqual(before), PATIENTLY);

    await window.enter('echo "$WHERE é $(stty size)"');
    await window.shows(/^inside é 30 100$/m);
    await window.enter(`sh -c 'until [ "$(stty size)" = "20 70" ]; do sleep 0.1; done; echo resized; exec sleep 600'`);
    await window.resize(70, 20);
    await window.shows(/^resized$/m);
    await window.press("C-c");
    await window.shows(/\^C\n.+\$$/m);
    await window.enter('echo "interrupted $?"; exit 7');
    await window.shows(/^interrupted 130\n(exit\n)?code 7$/m);
    expect(await window.modes()).toEqual(before);
  });

  test.concurrent.for([
    ["SIGTERM", 143],
    ["SIGKILL", 137],
    ["Enter ~ .", 129],
  ] as const)("run -t puts the terminal back and leaves no sandbox after %s", async ([ending, code]) => {
    const user = await newUser();
    await using window = await openWindow(user);
    const before = await window.modes();
    const pid = await startFullScreen(user, window, "run -t");
    expect((await window.modes()).screen).toBe("other screen 1, cursor 0, mouse 1");

    if (ending === "Enter ~ .") await window.press("Enter", "~", ".");
    else process.kill(pid, ending);
    await vi.waitFor(async () => expect(await window.modes()).toEqual(before), PATIENTLY);
    // After SIGKILL, the shell's own word may have gone to the other screen.
    if (ending !== "SIGKILL") await window.shows(new RegExp(`^code ${code}$`, "m"));
    await vi.waitFor(async () => expect(await user.sandboxes()).toEqual([]), PATIENTLY);
  });

  test.concurrent("exec -t says so on a mended screen when its sandbox is removed", async () => {
    const user = await newUser();
    succeeded(await user.sandport("create", "dev"));
    await using window = await openWindow(user);
    const before = await window.modes();
    await startFullScreen(user, window, "exec -t dev");
    succeeded(await user.sandport("rm", "dev"));
    await window.shows(/^sandport: Sandbox \S+ is gone.*^code 125$/ms);
    expect(await window.modes()).toEqual(before);
  });

  test.concurrent("exec -t ends its command when the window is closed", async () => {
    const user = await newUser();
    succeeded(await user.sandport("create", "dev"));
    await using window = await openWindow(user);
    await startFullScreen(user, window, "exec -t dev");
    await window.close();
    await vi.waitFor(async () => expect(succeeded(await user.sandport("jobs", "-q", "dev"))).toBe(""), PATIENTLY);
  });
});

test("with no keyboard, -t still gives a terminal, and shell runs a piped script without one", async () => {
  const outcome = await (await newUser()).sh(`set -e
    sandport create dev > /dev/null
    sandport exec -t dev stty size
    echo 'tty; exit 3' | sandport shell dev`);
  expect(outcome).toEqual({ code: 3, stdout: "24 80\r\nnot a tty\n", stderr: "" });
});
