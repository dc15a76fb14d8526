import { spawn } from "node:child_process";
import type { Socket } from "node:net";

const PROGRAMS = {
  "sandport-watchdog": () => import("../generated/background.ts"),
  "sandport-timer": () => import("../generated/background.ts"),
  "sandport-gateway": () => import("../generated/docker-gateway.ts"),
};

export type Role = keyof typeof PROGRAMS;

/**
 * Starts a Node process that outlives this one, and resolves once it is at work. It reads the socket that this gives,
 * which only this process holds open, so it learns of a death at once, however that came about.
 */
export async function startInBackground(role: Role, settings: object, onEnd: () => unknown): Promise<Socket> {
  const { default: program } = await PROGRAMS[role]();
  const child = spawn(process.execPath, ["-", role, JSON.stringify(settings)], {
    // Out of reach of a Ctrl-C, and of a kill of this process's group.
    detached: true,
    windowsHide: true,
    cwd: "/",
    env: { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1" },
    stdio: ["pipe", "ignore", "ignore", "pipe"],
  });
  return new Promise((resolve, reject) => {
    const fail = (cause: unknown): void => {
      onEnd();
      reject(cause);
    };
    child.on("error", fail).on("exit", (code, signal) => fail(new Error(`It ended with ${signal ?? code}.`)));
    child.stdin?.on("error", () => {}).end(program);
    const lifeline = child.stdio?.[3] as Socket | undefined;
    lifeline?.on("error", () => {});
    lifeline?.once("data", () => {
      lifeline.unref();
      child.unref();
      resolve(lifeline);
    });
  });
}
