import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { type ProviderOptions, SandboxError, type SandboxProvider } from "sandport";
import { type Driver, type DriverContext, defineProvider, type SandboxRecord, shellChannel } from "sandport/driver";

// Runs inside: every connection is the input and output of a new shell.
const SERVER = `net.createServer({ pauseOnConnect: true }, (socket) => {
  child_process.spawn("sh", { stdio: [socket, socket, "ignore"] }).on("error", () => {});
  socket.destroy();
}).listen({ fd: 3 })`;
// Nothing inside can kill pid 1. It holds the socket, and brings the server back after a `pkill node`.
const INIT = `trap : INT; echo up; while :; do /node -e '${SERVER}' >/dev/null; done`;

const WALLS = `--unshare-all --unshare-user --uid 1000 --cap-drop ALL --die-with-parent --new-session --as-pid-1
  --info-fd 4 --hostname localhost --clearenv --setenv PATH /usr/bin --setenv HOME /home --ro-bind /usr /usr
  --ro-bind-try /etc/alternatives /etc/alternatives --symlink usr/bin /bin --symlink usr/lib /lib
  --symlink usr/lib64 /lib64 --proc /proc --ro-bind /proc/sys /proc/sys --dev /dev
  --tmpfs /tmp --tmpfs /var/tmp --tmpfs /home --tmpfs /workspace`.split(/\s+/);

/** `home` is a folder of your own, for one record and one socket per sandbox. */
export function bubblewrap({ home, ...options }: ProviderOptions & { home: string }): SandboxProvider<"list"> {
  const read = (path: string): Promise<string> =>
    readFile(path, "utf8").catch((error) => (/ENOENT|ESRCH/.test(error.code) ? "" : Promise.reject(error)));

  /** Tells a process from a later one with its pid. Pid 1 is a zombie only once all of its sandbox has ended. */
  async function startTimeOf(pid: string | undefined): Promise<string | undefined> {
    const fields = (await read(`/proc/${pid}/stat`)).replace(/^.*\) /s, "").split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  }

  async function get(id: string): Promise<(SandboxRecord & { pid: number }) | undefined> {
    const [pid, startTime, createdAt, label] = (await read(join(home, id, "record"))).split(" ");
    if (!label || (await startTimeOf(pid)) !== startTime) return undefined;
    return { id, state: "running", label, createdAt: new Date(Number(createdAt)), pid: Number(pid) };
  }

  const driver = (context: DriverContext): Driver<"list"> => ({
    name: "example:bubblewrap",
    capabilities: ["list"],
    privateVarTmp: true,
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
      const file = (name: string): string => join(home, id, name);
      await mkdir(join(home, id), { recursive: true, mode: 0o700 });
      await writeFile(file("hosts"), "127.0.0.1 localhost\n");
      // Closing a server removes the path that it was given, so the socket moves away from there.
      const socket = createServer().listen(file("new"));
      await once(socket, "listening");
      await rename(file("new"), file("socket"));

      const binds = ["--ro-bind", file("hosts"), "/etc/hosts", "--ro-bind", process.execPath, "/node"];
      const command = ["-s", "KILL", `${ttlMs / 1000}`, "bwrap", ...WALLS, ...binds, "sh", "-c", INIT];
      // Node has no public way to hand a listening socket to another program.
      const { fd } = Reflect.get(socket, "_handle") as { fd: number };
      const child = spawn("timeout", command, {
        detached: true,
        env: {},
        stdio: ["ignore", "pipe", "ignore", fd, "pipe"],
      });
      socket.close();
      const info = once(child.stdio[4] ?? child, "data");
      const [said] = await Promise.race([once(child.stdout ?? child, "data"), once(child, "close")]);
      if (`${said}` !== "up\n") throw new SandboxError("PROVIDER_UNAVAILABLE", "bwrap failed.", { effect: "none" });
      const [, pid] = /"child-pid": (\d+)/.exec(`${await info}`) ?? [];
      for (const stream of child.stdio) stream?.destroy();
      child.unref();
      await writeFile(file("record"), `${pid} ${await startTimeOf(pid)} ${Date.now()} ${label}`);
      return { id, state: "running", label };
    },
    get,
    async find() {
      await mkdir(home, { recursive: true, mode: 0o700 });
      return (await Promise.all((await readdir(home)).map(get))).filter((record) => record !== undefined);
    },
    async delete(id, signal) {
      const record = await get(id);
      if (record) process.kill(record.pid, "SIGKILL");
      // The record is how `get` knows of it, so it stays until the sandbox has ended.
      await context.poll(async () => !(await get(id)) || undefined, { timeoutMs: 60_000, signal });
      await rm(join(home, id), { recursive: true, force: true });
    },
    channel: (id) =>
      shellChannel(async () => connect(join(home, id, "socket")), { sandboxId: id, workdir: "/workspace" }),
  });
  return defineProvider(driver, options);
}
