import { readdirSync, readFileSync } from "node:fs";

const MOST_ROUNDS = 20;

/** A process that has already gone, or is another user's, is passed over. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}

/** Ends every other process in the container, or those that have `variable` and their descendants. */
export function endProcesses(which: "all" | { variable: string }): void {
  if (which === "all") {
    signalProcess(-1, "SIGKILL");
    return;
  }
  // Stopped first, so that none forks or loses its parent while the rest are being found.
  const stopped = new Set<number>();
  for (let round = 0, known = -1; round < MOST_ROUNDS && stopped.size > known; round++) {
    known = stopped.size;
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      const parent = Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, "status"))?.[1]);
      if (!stopped.has(parent) && !readProc(pid, "environ").split("\0").includes(which.variable)) continue;
      signalProcess(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  for (const pid of stopped) signalProcess(pid, "SIGKILL");
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}
