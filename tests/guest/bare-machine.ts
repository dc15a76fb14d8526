// A machine that a test can starve and cripple: namespaces of its own, a small /tmp, and a new shell for every call.
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type Channel, defineProvider } from "../../packages/core/src/driver.ts";
import type { ProviderOptions, SandboxProvider } from "../../packages/core/src/index.ts";

const UNSHARE = ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];

export const canStart: boolean = spawnSync("unshare", [...UNSHARE, "true"]).status === 0;

export interface BareMachine extends AsyncDisposable {
  readonly provider: SandboxProvider;
  /** Runs a script beside the guest. */
  shell(script: string): Promise<string>;
}

/** `preamble` runs before every script of the channel. */
export async function bareMachine({
  preamble = "",
  ...options
}: ProviderOptions & { preamble?: string } = {}): Promise<BareMachine> {
  const boot = "mount -t tmpfs -o size=8m tmpfs /tmp && mkdir /tmp/work && echo up && while :; do sleep 600; done";
  const holder = spawn("unshare", [...UNSHARE, "sh", "-c", boot], { stdio: ["ignore", "pipe", "ignore"] });
  await once(holder.stdout, "data");
  const namespaces = `/proc/${holder.pid}/ns`;
  const enter = [
    `--user=${namespaces}/user`,
    `--mount=${namespaces}/mnt`,
    `--pid=${namespaces}/pid_for_children`,
    "--preserve-credentials",
  ];
  const run = (script: string): Promise<Buffer> =>
    new Promise((resolve) => {
      const settings = { encoding: "buffer", maxBuffer: 2 ** 24, env: { PATH: process.env.PATH } } as const;
      execFile("nsenter", [...enter, "/bin/sh", "-c", script], settings, (_, stdout) => resolve(stdout));
    });
  const channel: Channel = {
    workdir: "/tmp/work",
    limits: { scriptBytes: 48 * 1024, replyBytes: 64 * 1024, binaryReplies: true, callMs: 30_000, concurrentCalls: 4 },
    run: ({ script }) => run(`${preamble}\n${script}`),
  };
  let deleted = false;
  const record = { id: "bare", state: "running" } as const;
  const traits = {
    isolation: "namespaces",
    atomicNames: false,
    defaultEgress: "allow",
    readOnlyMountsEnforced: false,
    snapshotRestartsWorkload: false,
    maxTtlMs: 3_600_000,
  } as const;
  const provider = defineProvider(
    () => ({
      name: "bare",
      capabilities: [],
      traits,
      create: async () => record,
      get: async () => (deleted ? undefined : record),
      find: async () => [],
      delete: async () => {
        deleted = true;
      },
      channel: () => channel,
    }),
    options,
  );
  return {
    provider,
    shell: async (script) => (await run(script)).toString(),
    [Symbol.asyncDispose]: async () => void holder.kill("SIGKILL"),
  };
}
