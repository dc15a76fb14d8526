import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type ProviderOptions, SandboxError, type SandboxProvider } from "sandport";
import { type Driver, defineProvider, type SandboxRecord } from "sandport/driver";

// Runs inside: every connection is the input and output of a new shell.
const SERVER = `net.createServer({ pauseOnConnect: true, allowHalfOpen: true }, (socket) => {
  child_process.spawn("sh", { stdio: [socket, socket, "ignore"] }).on("error", () => {});
  socket.destroy();
}).listen("/run/socket", () => console.log("up"))`;

const WALLS = `--unshare-all --unshare-user --uid 1000 --cap-drop ALL --die-with-parent --new-session --clearenv
  --setenv PATH /usr/bin --ro-bind /usr /usr --ro-bind-try /etc/alternatives /etc/alternatives
  --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
  --proc /proc --ro-bind /proc/sys /proc/sys --dev /dev --tmpfs /tmp --tmpfs /workspace`.split(/\s+/);

const LIMITS = { scriptBytes: 2 ** 20, replyBytes: 2 ** 22, binaryReplies: true, callMs: 60_000, concurrentCalls: 64 };

/** `home` is a folder of your own, for one record and one socket per sandbox. */
export function bubblewrap({ home, ...options }: ProviderOptions & { home: string }): SandboxProvider<"list"> {
  const read = (path: string): Promise<string> =>
    readFile(path, "utf8").catch((error) => (/ENOENT|ESRCH/.test(error.code) ? "" : Promise.reject(error)));

  async function get(id: string): Promise<(SandboxRecord & { pid: number }) | undefined> {
    const [pid, createdAt, label] = (await read(join(home, id, "record"))).split(" ");
    // The pid may be another process's by now.
    if (!label || !(await read(`/proc/${pid}/cmdline`)).includes(id)) return undefined;
    return { id, state: "running", label, createdAt: new Date(Number(createdAt)), pid: Number(pid) };
  }

  const driver: Driver<"list"> = {
    name: "example:bubblewrap",
    capabilities: ["list"],
    traits: {
      isolation: "namespaces",
      atomicNames: false,
      defaultEgress: "deny",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      maxTtlMs: 86_400_000,
    },
    async create({ label, ttlMs }) {
      const id = crypto.randomUUID();
      const run = join(home, id, "run");
      await mkdir(run, { recursive: true, mode: 0o700 });
      const binds = ["--bind", run, "/run", "--ro-bind", process.execPath, "/node"];
      const command = ["-s", "KILL", `${ttlMs / 1000}`, "bwrap", ...WALLS, ...binds, "/node", "-e", SERVER];
      const child = spawn("timeout", command, { detached: true, env: {}, stdio: ["ignore", "pipe", "ignore"] });
      await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
      child.stdout.destroy();
      child.unref();
      // Out of the sandbox's reach, so that it cannot be swapped for a link to a socket of the host's.
      await rename(join(run, "socket"), join(home, id, "socket")).catch((cause) => {
        throw new SandboxError("PROVIDER_UNAVAILABLE", "bwrap did not start.", { effect: "none", cause });
      });
      await writeFile(join(home, id, "record"), `${child.pid} ${Date.now()} ${label}`);
      return { id, state: "running", label };
    },
    get,
    async find() {
      await mkdir(home, { recursive: true, mode: 0o700 });
      return (await Promise.all((await readdir(home)).map(get))).filter((record) => record !== undefined);
    },
    async delete(id) {
      const record = await get(id);
      if (record) process.kill(-record.pid, "SIGKILL");
      await rm(join(home, id), { recursive: true, force: true });
    },
    channel: (id) => ({
      workdir: "/workspace",
      limits: LIMITS,
      // In braces, a script that is cut short runs not at all.
      run: ({ script }, signal) =>
        buffer(connect({ path: join(home, id, "socket"), signal }).end(`{ ${script}\n}`)).catch((cause) => {
          const effect = cause.syscall === "connect" ? "none" : "unknown";
          throw new SandboxError("SANDBOX_UNREACHABLE", "No answer.", { effect, retryable: true, cause });
        }),
    }),
  };
  return defineProvider(() => driver, options);
}
