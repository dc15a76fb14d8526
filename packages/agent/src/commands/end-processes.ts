import { readdirSync, readFileSync } from "node:fs";

const MOST_ROUNDS = 20;

/** A process that has already gone, or is another user's, is passed over. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}

/** Every other process in the container, or those that have `variable` and their descendants. */
export type Processes = "all" | { variable: string };

export function isAmong(pid: number, which: Processes): boolean {
  if (!pid || pid === process.pid) return false;
  return which === "all" || hasVariable(pid, which.variable) || isAmong(parentOf(pid), which);
}

export function listProcesses(): number[] {
  return readdirSync("/proc").map(Number).filter(Boolean);
}

export function endProcesses(which: Processes): void {
  if (which === "all") {
    signalProcess(-1, "SIGKILL");
    return;
  }
  // Stopped first, so that none forks or loses its parent while the rest are being found.
  const stopped = new Set<number>();
  for (let round = 0, known = -1; round < MOST_ROUNDS && stopped.size > known; round++) {
    known = stopped.size;
    for (const pid of listProcesses()) {
      if (!stopped.has(parentOf(pid)) && !hasVariable(pid, which.variable)) continue;
      signalProcess(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  for (const pid of stopped) signalProcess(pid, "SIGKILL");
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, "status"))?.[1]);
}

function hasVariable(pid: number, variable: string): boolean {
  return readProc(pid, "environ").split("\0").includes(variable);
}

export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}
