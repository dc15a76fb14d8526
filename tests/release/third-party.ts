// A provider as someone else wrote it against 0.1.0, so it must go on compiling and working with no change. Its backend
// is in memory and plain data, so that what one release stored in it can be given to another.
import { type CommandEnd, type ProviderOptions, SandboxError, type SandboxProvider } from "sandport";
import { type Driver, defineProvider, type SandboxRecord } from "sandport/driver";

export interface Machine {
  id: string;
  label: string;
  nameKey?: string | undefined;
  snapshotId?: string | undefined;
  identity?: { generation: string; workdir: string; ready: boolean; token: string; name?: string | undefined };
  files: Record<string, string>;
  /** The command of each job, by its id. */
  jobs: Record<string, string | readonly string[]>;
}

/** What every job prints, one byte of each stream to a page. */
export const OUTPUT = { stdout: "abc", stderr: "xyz" };

const CAPABILITIES = ["image", "resources", "egress", "ports", "mounts", "snapshots", "list"] as const;
type Able = (typeof CAPABILITIES)[number];
type Guest = ReturnType<NonNullable<Driver["guest"]>>;

const traits: Driver["traits"] = {
  isolation: "microvm",
  atomicNames: false,
  defaultEgress: "deny",
  readOnlyMountsEnforced: true,
  snapshotRestartsWorkload: true,
  maxTtlMs: 3_600_000,
};

function refuse(code: "UNSUPPORTED" | "SANDBOX_GONE" | "FILE_NOT_FOUND" | "JOB_NOT_FOUND"): never {
  throw new SandboxError(code, `The backend says ${code}.`, { effect: "none" });
}
const unsupported = (): never => refuse("UNSUPPORTED");

function guestOf(machine: () => Machine): Guest {
  const read: Guest["jobs"]["read"] = async (jobId, from) => {
    if (!(jobId in machine().jobs)) refuse("JOB_NOT_FOUND");
    const type = from.stdout > from.stderr ? "stderr" : "stdout";
    const next = { ...from, [type]: from[type] + 1 };
    const data = new TextEncoder().encode(OUTPUT[type][from[type]]);
    const cleanup = { signals: [], ended: 0, survivors: 0 };
    const end: CommandEnd = { type: "end", jobId, status: "exited", exitCode: 0, ok: true, durationMs: 0, cleanup };
    const over = next.stderr === OUTPUT.stderr.length;
    return { pieces: [{ type, data, skippedBytes: 0, next }], next, end: over ? end : undefined };
  };
  return {
    async init({ token, name, ready }) {
      const identity = { generation: `g-${token}`, workdir: "/work space", ready, token, name };
      machine().identity = identity;
      return identity;
    },
    identify: async () => machine().identity ?? "blank",
    markReady: async () => void Object.assign(machine().identity ?? {}, { ready: true }),
    jobs: {
      start({ id, command }, plan, signal) {
        machine().jobs[id] ??= command;
        return read(id, { stdout: 0, stderr: 0 }, plan, signal);
      },
      read,
      probePort: async () => "open",
      keepAlive: async () => {},
      release() {},
      cancel: unsupported,
      write: unsupported,
      list: unsupported,
    },
    files: {
      async *read(path) {
        yield new TextEncoder().encode(machine().files[path] ?? refuse("FILE_NOT_FOUND"));
      },
      async write(path, content) {
        machine().files[path] = content instanceof Uint8Array ? new TextDecoder().decode(content) : unsupported();
      },
      async writeMany(files) {
        for (const [path, content] of files) machine().files[path] = new TextDecoder().decode(content);
      },
      stat: unsupported,
      list: unsupported,
      mkdir: unsupported,
      remove: unsupported,
      rename: unsupported,
      unpack: unsupported,
      pack: unsupported,
    },
  };
}

function lifecycle(machines: Machine[]): Omit<Driver<Able>, "guest" | "channel"> {
  const recordOf = ({ id, label }: Machine): SandboxRecord => ({ id, label, state: "running" });
  return {
    name: "third:party",
    capabilities: CAPABILITIES,
    traits,
    maxLabelLength: 64,
    async create({ label, nameKey, snapshotId }) {
      const machine = { id: `m${machines.length}`, label, nameKey, snapshotId, files: {}, jobs: {} };
      machines.push(machine);
      return recordOf(machine);
    },
    get: async (id) => machines.map(recordOf).find((record) => record.id === id),
    find: async ({ nameKey }) => machines.filter((one) => !nameKey || one.nameKey === nameKey).map(recordOf),
    delete: unsupported,
    port: unsupported,
    async snapshot(id) {
      // It stops the machine, which ends its jobs.
      for (const machine of machines) if (machine.id === id) machine.jobs = {};
      return `images/${id}:latest`;
    },
    deleteSnapshot: unsupported,
  };
}

/** With a guest of its own. */
export function thirdParty(machines: Machine[], options?: ProviderOptions): SandboxProvider<Able> {
  const guest: Driver["guest"] = ({ id }) =>
    guestOf(() => machines.find((one) => one.id === id) ?? refuse("SANDBOX_GONE"));
  return defineProvider(() => ({ ...lifecycle(machines), guest }), options);
}

/** With a channel that notes each script, and refuses to run it. */
export function notingScripts(machines: Machine[], scripts: string[]): SandboxProvider<Able> {
  const limits = { scriptBytes: 2 ** 20, replyBytes: 2 ** 20, binaryReplies: true, callMs: 60_000, concurrentCalls: 4 };
  const channel: Driver["channel"] = () => ({
    limits,
    async run({ script }) {
      scripts.push(script);
      return unsupported();
    },
  });
  return defineProvider(() => ({ ...lifecycle(machines), channel }));
}
