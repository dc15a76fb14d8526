// A machine that a test can starve and cripple: namespaces of its own, one small disk, and a new shell for every call.
// It is no sandbox: all but /tmp and /var/tmp is the host's.
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

const UNSHARE = ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
const BOOT = `mount -t tmpfs -o "size=$1m,nr_inodes=1000" tmpfs /tmp && mkdir -p /tmp/tmp/work /tmp/var &&
  mount --bind /tmp/var /var/tmp && mount --bind /tmp/tmp /tmp && echo up && while :; do sleep 600; done`;

export function canStartMachines(): boolean {
  return spawnSync("unshare", [...UNSHARE, "true"]).status === 0;
}

export interface Machine {
  /** Gives a script's standard output. */
  run(script: string): Promise<Buffer>;
  stop(): void;
}

export async function startMachine(diskMib: number): Promise<Machine> {
  const holder = spawn("unshare", [...UNSHARE, "sh", "-c", BOOT, "boot", `${diskMib}`], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(holder.stdout, "data");
  const namespaces = `/proc/${holder.pid}/ns`;
  const enter = [
    `--user=${namespaces}/user`,
    `--mount=${namespaces}/mnt`,
    `--pid=${namespaces}/pid_for_children`,
    "--preserve-credentials",
  ];
  const settings = { encoding: "buffer", maxBuffer: 2 ** 24, env: { PATH: process.env.PATH } } as const;
  return {
    run: (script) =>
      new Promise((resolve) =>
        execFile("nsenter", [...enter, "/bin/sh", "-c", script], settings, (_, out) => resolve(out)),
      ),
    stop: () => void holder.kill("SIGKILL"),
  };
}
