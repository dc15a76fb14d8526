import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import type { Calls } from "./caller-program.ts";
import type { Variant } from "./variants.ts";

export type Caller = Calls & { readonly pid: number; close(): Promise<void> };

export interface CallerOptions extends Variant {
  /** From `bundleCaller`. */
  readonly program: string;
  readonly home: string;
  /** What runs the program. Default: this Node. */
  readonly runner?: readonly string[];
  readonly spawn?: Pick<SpawnOptions, "uid" | "gid" | "env">;
  /** A descriptor for the process to inherit. */
  readonly handedFd?: number;
}

/** A new folder that any user can enter. */
export function openFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "sandport-test-")));
  chmodSync(folder, 0o755);
  return folder;
}

export function bundleCaller(folder: string): string {
  const outfile = join(folder, "caller.cjs");
  const entry = fileURLToPath(new URL("caller-program.ts", import.meta.url));
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: "node", target: "node20", logLevel: "error" });
  return outfile;
}

export function startCaller(options: CallerOptions): Caller {
  const { program, home, launcher, shell, runner: [command = process.execPath, ...args] = [], handedFd } = options;
  // Node closes the low descriptors that it inherits for its children, but not one far above them.
  const handed = handedFd === undefined ? [] : [...Array<"ignore">(60).fill("ignore"), handedFd];
  const child = spawn(command, [...args, program, JSON.stringify({ home, launcher, shell })], {
    ...options.spawn,
    cwd: "/",
    stdio: ["ignore", "inherit", "inherit", "ipc", ...handed],
  });
  const exited = once(child, "exit");
  const pending = new Map<number, (reply: { value?: unknown; error?: object }) => void>();
  child.on("message", (reply: { serial: number }) => pending.get(reply.serial)?.(reply as object));

  async function call(name: string, ...args: unknown[]): Promise<unknown> {
    const serial = pending.size;
    const answered = new Promise<{ value?: unknown; error?: object }>((resolve) => pending.set(serial, resolve));
    child.send({ serial, name, args });
    const died = exited.then(() => ({ value: undefined, error: { message: "The caller's process ended." } }));
    const { value, error } = await Promise.race([answered, died]);
    if (error) throw Object.assign(new Error(), error);
    return value;
  }

  const own = {
    pid: child.pid,
    async close(): Promise<void> {
      await call("terminateAll").finally(() => child.disconnect());
      await exited;
    },
  };
  const get = (_: object, name: string): unknown => (name in own ? Reflect.get(own, name) : call.bind(null, name));
  return new Proxy({}, { get }) as Caller;
}
