import { appendFileSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { SandboxError } from "@sandport/core";
import * as real from "microsandbox";
import * as z from "zod/mini";
import { FrameReader } from "../../src/docker/engine/frames.ts";
import keeper from "../../src/generated/docker-first-process.ts";
import type { Connection, Exec, Handle } from "../../src/microsandbox/sdk.ts";
import { TestEngine } from "../test-engine.ts";

export const engine = new TestEngine();
export const SOURCE_IMAGE = "stand-in.image";
const CONFIG = "stand-in.config";

export const snapshotImage = (name: string): string => `stand-in-snapshot:${name}`;

/** As much of one exec's output as goes to the log. The real thing keeps tens of megabytes. */
const LOGGED_BYTES = 64 * 1024;

const logsOf = (name: string): string => join(z.string().parse(process.env.MSB_HOME), "sandboxes", name, "logs");

const strings = z.record(z.string(), z.string());
const builtConfig = z.object({
  name: z.string(),
  image: z.object({ Oci: z.object({ reference: z.string() }) }),
  labels: strings,
  resources: z.object({ cpus: z.number(), memoryMib: z.number() }),
  mounts: z.array(
    z.object({
      host: z.string(),
      guest: z.string(),
      options: z.object({ readonly: z.boolean() }),
      hostPermissions: z.string(),
    }),
  ),
  network: z.object({
    enabled: z.boolean(),
    interface: z.optional(z.object({ ipv4Address: z.nullish(z.string()) })),
    ports: z.array(z.object({ hostBind: z.string(), hostPort: z.number(), guestPort: z.number() })),
    secrets: z.nullish(z.object({ secrets: z.array(z.object({ envVar: z.string(), placeholder: z.string() })) })),
  }),
  lifecycle: z.object({ ephemeral: z.boolean(), maxDurationSecs: z.number() }),
});
const made = z.object({ Id: z.string() });

export async function createMachine(built: real.SandboxConfig): Promise<Connection> {
  const { name, image, resources, mounts, network, lifecycle } = builtConfig.parse(built);
  if (mounts.some(({ host }) => realpathSync(host) !== host)) {
    throw new real.RuntimeError("failed to start the VM: Too many levels of symbolic links (os error 40)");
  }
  // As on a host with no route: the guest has no address unless it is given one, and nothing says so.
  const published = network.interface?.ipv4Address ? network.ports : [];
  const ports = published.map(({ hostBind, hostPort, guestPort }) => [
    `${guestPort}/tcp`,
    [{ HostIp: hostBind, HostPort: String(hostPort) }],
  ]);
  const body = {
    Image: image.Oci.reference,
    Entrypoint: ["/bin/sh", "-c", keeper, "sh", String(lifecycle.maxDurationSecs)],
    Hostname: name,
    Labels: { [CONFIG]: JSON.stringify(built) },
    ExposedPorts: Object.fromEntries(ports.map(([port]) => [port, {}])),
    HostConfig: {
      AutoRemove: lifecycle.ephemeral,
      NanoCpus: resources.cpus * 1e9,
      Memory: resources.memoryMib * 2 ** 20,
      MemorySwap: resources.memoryMib * 2 ** 20,
      PidsLimit: 4096,
      Tmpfs: { "/tmp": `exec,mode=1777,size=${Math.ceil(Math.min(resources.memoryMib / 4, 512))}m` },
      NetworkMode: network.enabled ? "bridge" : "none",
      ExtraHosts: [`${name}:127.0.0.1`],
      PortBindings: Object.fromEntries(ports),
      Mounts: mounts.map((m) => ({ Type: "bind", Source: m.host, Target: m.guest, ReadOnly: m.options.readonly })),
    },
  };
  const query = { name: `stand-in-${name}` };
  const reply = await engine.ask("POST", "/containers/create", { query, body, accept: [404, 409] });
  if (reply.status === 404) throw new real.ImageNotFoundError(`image not found: ${body.Image}`);
  if (reply.status === 409) throw new real.SandboxAlreadyExistsError(`sandbox already exists: ${name}`);
  return new Machine(reply.json(made).Id, "created", JSON.stringify(built), null).startDetached();
}

export async function findMachine(name: string): Promise<Machine> {
  const reply = await engine.ask("GET", `/containers/stand-in-${encodeURIComponent(name)}/json`, { accept: [404] });
  if (reply.status === 404) throw new real.SandboxNotFoundError(`sandbox not found: ${name}`);
  const { Id, State, Config } = reply.json(
    z.extend(made, {
      State: z.object({ Status: z.string(), FinishedAt: z.string() }),
      Config: z.object({ Labels: strings }),
    }),
  );
  return new Machine(Id, State.Status, Config.Labels[CONFIG] ?? "", new Date(State.FinishedAt));
}

/** By name. */
export async function listMachines(labels: Record<string, string>): Promise<Machine[]> {
  const query = { all: "1", filters: JSON.stringify({ label: [CONFIG] }) };
  const listing = z.array(z.extend(made, { State: z.string(), Labels: strings }));
  return (await engine.ask("GET", "/containers/json", { query }))
    .json(listing)
    .map(({ Id, State, Labels }) => new Machine(Id, State, Labels[CONFIG] ?? "", new Date()))
    .filter(({ config }) => Object.entries(labels).every(([key, value]) => config.labels[key] === value))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

const statuses: Record<string, real.SandboxStatus> = { created: "starting", running: "running", exited: "stopped" };

class Machine implements Handle, Connection {
  readonly #id: string;
  readonly name: string;
  readonly status: real.SandboxStatus;
  readonly configJson: string;
  readonly config: z.infer<typeof builtConfig>;
  readonly updatedAt: Date | null;

  constructor(id: string, state: string, configJson: string, updatedAt: Date | null) {
    this.#id = id;
    this.status = statuses[state] ?? "crashed";
    this.configJson = configJson;
    this.config = builtConfig.parse(JSON.parse(configJson));
    this.name = this.config.name;
    this.updatedAt = updatedAt;
  }

  async connect(): Promise<Connection> {
    if (this.status !== "running") throw new real.SandboxNotRunningError(`sandbox not running: ${this.name}`);
    return this;
  }

  async startDetached(): Promise<Connection> {
    await this.#post("start");
    mkdirSync(logsOf(this.name), { recursive: true });
    // A microVM boots without these.
    const bare = await this.execStreamWith("rm", (rm) =>
      rm.args(["/dev/stdin", "/dev/stdout", "/dev/stderr"]).user("0"),
    );
    while (await bare.recv());
    return this;
  }

  async detach(): Promise<void> {}

  async stop(): Promise<void> {
    await this.#post("stop", { query: { t: "0" }, accept: [304] });
  }

  async destroy(): Promise<void> {
    await engine.ask("DELETE", `/containers/${this.#id}`, { query: { force: "1" }, accept: [404, 409] });
    await engine.ask("POST", `/containers/${this.#id}/wait`, { query: { condition: "removed" }, accept: [404] });
    rmSync(join(logsOf(this.name), ".."), { recursive: true, force: true });
  }

  async snapshot(name: string): Promise<void> {
    if ((await findMachine(this.name)).status !== "stopped") throw new Error(`[SnapshotSandboxRunning] ${this.name}`);
    const [repo = "", tag = ""] = snapshotImage(name).split(":");
    const body = { Labels: { [SOURCE_IMAGE]: this.config.labels["sandport.v1.image"] } };
    await engine.ask("POST", "/commit", { query: { container: this.#id, repo, tag }, body });
  }

  async execStreamWith(...[program, configure]: Parameters<Connection["execStreamWith"]>): Promise<Exec> {
    const builder = configure(new real.ExecOptionsBuilder()) as unknown as { build(): unknown };
    const { args, user } = z.object({ args: z.array(z.string()), user: z.optional(z.string()) }).parse(builder.build());
    // Unless told to mirror them, a mount keeps the guest's modes from the host, where all that is new is private.
    const hidesModes = this.config.mounts.some((m) => !m.options.readonly && m.hostPermissions !== "mirror");
    const Cmd = [...(hidesModes ? ["/bin/sh", "-c", 'umask 077 && exec "$@"', "sh"] : []), program, ...args];
    const Env = this.config.network.secrets?.secrets.map(({ envVar, placeholder }) => `${envVar}=${placeholder}`);
    const body = { Cmd, Env, User: user, AttachStdin: true, AttachStdout: true, AttachStderr: true };
    const { Id } = (await this.#post("exec", { body })).json(made);
    const request = { operation: "attach", method: "POST", path: `/exec/${Id}/start`, body: {} } as const;
    const socket = await engine.hijack(request, AbortSignal.timeout(120_000)).catch(this.#refused);
    return execOver(socket, Id, join(logsOf(this.name), "exec.log"));
  }

  #post(verb: string, rest?: Parameters<TestEngine["ask"]>[2]): ReturnType<TestEngine["ask"]> {
    return engine.ask("POST", `/containers/${this.#id}/${verb}`, rest).catch(this.#refused);
  }

  readonly #refused = (error: unknown): never => {
    if (SandboxError.is(error, "NOT_FOUND")) throw new real.SandboxNotFoundError(`sandbox not found: ${this.name}`);
    if (SandboxError.is(error, "CONFLICT")) throw new real.SandboxNotRunningError(`sandbox not running: ${this.name}`);
    throw new real.RuntimeError(String(error));
  };
}

async function* outputOf(socket: Socket, log: string): AsyncGenerator<Buffer> {
  const frames = new FrameReader();
  for await (const chunk of socket) {
    // Anyone who can reach the log may read it.
    if (socket.bytesRead < LOGGED_BYTES) appendFileSync(log, chunk, { mode: 0o644 });
    yield* frames.stdout(chunk);
  }
}

/** As with the native package, a pending `recv` keeps the process alive, and nothing else does. */
function execOver(stream: Socket, execId: string, log: string): Exec {
  const chunks = outputOf(
    stream.on("error", () => {}),
    log,
  );
  let exited = false;
  stream.unref();
  const close = async (): Promise<void> => void stream.destroy();
  return {
    async recv() {
      if (exited) return null;
      stream.ref();
      const next = await chunks.next().catch(() => undefined);
      stream.unref();
      if (next && !next.done) return { kind: "stdout", data: next.value };
      exited = true;
      const reply = await engine.ask("GET", `/exec/${execId}/json`, { accept: [404] });
      const code = reply.status === 404 ? null : reply.json(z.object({ ExitCode: z.nullable(z.number()) })).ExitCode;
      return { kind: "exited", code: code ?? -1 };
    },
    kill: close,
    takeStdin: async () => ({
      write: (data) =>
        new Promise((resolve, reject) => stream.write(data, (error) => (error ? reject(error) : resolve()))),
      close,
    }),
  };
}
