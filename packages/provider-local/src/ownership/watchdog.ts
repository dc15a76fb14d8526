import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { SandboxError } from "@sandport/core";
import type { Placement } from "./placement.ts";

const running = new Map<string, Promise<string>>();

/**
 * Gives the holder's name of a watchdog that is already watching. A process has one for each home and backend. It
 * reads a pipe that only this process holds open, so it learns of a death at once, however that came about.
 */
export function watchdogFor(home: string, placement: Placement): Promise<string> {
  const key = JSON.stringify([home, placement]);
  const watchdog: Promise<string> =
    running.get(key) ?? start(home, placement, () => running.get(key) === watchdog && running.delete(key));
  running.set(key, watchdog);
  return watchdog;
}

async function start(home: string, placement: Placement, onEnd: () => unknown): Promise<string> {
  const { default: program } = await import("../generated/watchdog.ts");
  const holder = randomBytes(8).toString("hex");
  const child = spawn(process.execPath, ["-", "sandport-watchdog", JSON.stringify({ home, holder, placement })], {
    // Out of reach of a Ctrl-C, and of a kill of the owner's process group.
    detached: true,
    windowsHide: true,
    cwd: "/",
    env: { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1" },
    stdio: ["pipe", "ignore", "ignore", "pipe"],
  });
  return new Promise((resolve, reject) => {
    const fail = (cause: unknown): void => {
      onEnd();
      const message = `endWithProcess needs a watchdog, and ${process.execPath} could not be started as one.`;
      reject(new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause }));
    };
    child.on("error", fail).on("exit", (code, signal) => fail(new Error(`It ended with ${signal ?? code}.`)));
    child.stdin?.on("error", () => {}).end(program);
    const lifeline = child.stdio?.[3] as Socket | undefined;
    lifeline?.on("error", () => {});
    lifeline?.once("data", () => {
      lifeline.unref();
      child.unref();
      resolve(holder);
    });
  });
}
