// How each runtime builds and starts the apps. No install script has run, so programs are found in their own packages.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { builtinModules } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { ROOT } from "../scripts/repository.ts";

export interface Site {
  /** Holds a copy of `apps`, and the packed sandport. */
  readonly folder: string;
  /** Outside the checkout, so that a bundle there finds no node_modules. */
  readonly elsewhere: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
}

export interface Host extends AsyncDisposable {
  turn(input: object): Promise<unknown>;
}

const MODULES = join(ROOT, "runtimes/node_modules");
const NEXT = join(MODULES, "next/dist/bin/next");

export const hosts: Record<string, (site: Site) => Promise<Host>> = {
  async next(site) {
    await run(site, process.execPath, [NEXT, "build", "next"]);
    const args = [NEXT, "start", "next", "--hostname", "127.0.0.1", "--port", "0"];
    return server(site, process.execPath, args, /127\.0\.0\.1:(\d+)[\s\S]*Ready/);
  },

  async webpack(site) {
    await run(site, process.execPath, ["build-webpack.js", site.elsewhere]);
    return script(site, process.execPath, [join(site.elsewhere, "main.js")]);
  },

  async workerd(site) {
    await bundleWorker(site);
    const args = ["serve", "worker.capnp", "--control-fd", "1"];
    return server(site, programOf("@cloudflare", "bin/workerd"), args, /"port":(\d+)/);
  },

  bun: async (site) => script(site, programOf("@oven", "bin/bun"), ["--no-install", "script.js"]),

  async deno(site) {
    const permissions = ["--allow-net=127.0.0.1", "--allow-env", "--allow-read", "--allow-sys"];
    const args = ["run", "--cached-only", "--no-lock", "--node-modules-dir=manual", ...permissions, "script.js"];
    return script(site, programOf("@deno", "deno"), args);
  },
};

function programOf(scope: string, path: string): string {
  const folder = join(MODULES, scope);
  const candidates = readdirSync(folder).map((name) => join(folder, name, path));
  const program = candidates.find((candidate) => !candidate.includes("-musl") && existsSync(candidate));
  if (!program) throw new Error(`npm installed no ${path} for this platform in ${folder}.`);
  return program;
}

/** With the conditions that Wrangler resolves by, and Node's own modules left to workerd. */
async function bundleWorker({ folder }: Site): Promise<void> {
  await build({
    entryPoints: [join(folder, "worker.js")],
    outfile: join(folder, "worker.bundle.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*", ...builtinModules],
    banner: { js: "const require = (id) => process.getBuiltinModule(id);" },
    logLevel: "silent",
  });
}

async function run({ folder, env, signal }: Site, program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd: folder, env, signal })).stdout;
}

/** A new process for each turn, which has to exit by itself. */
function script(site: Site, program: string, args: string[]): Host {
  return {
    turn: async (input) =>
      JSON.parse(await run({ ...site, env: { ...site.env, TURN: JSON.stringify(input) } }, program, args)),
    async [Symbol.asyncDispose]() {},
  };
}

/** One process for all turns. `listening` finds the port in what it prints. */
async function server(
  { folder, env, signal }: Site,
  program: string,
  args: string[],
  listening: RegExp,
): Promise<Host> {
  const child = spawn(program, args, { cwd: folder, env, signal, killSignal: "SIGKILL" });
  const exited = once(child, "exit").catch(() => {});
  let log = "";
  const port = await new Promise<string>((resolve, reject) => {
    const hear = (chunk: Buffer): void => {
      log += chunk;
      const [, found] = listening.exec(log) ?? [];
      if (found) resolve(found);
    };
    child.stdout.on("data", hear);
    child.stderr.on("data", hear);
    void exited.then(() => reject(new Error(`It ended before it listened:\n${log}`)));
  });
  return {
    async turn(input) {
      const reply = await fetch(`http://127.0.0.1:${port}/turn`, {
        method: "POST",
        body: JSON.stringify(input),
        signal,
      });
      if (reply.ok) return reply.json();
      throw new Error(`HTTP ${reply.status}: ${await reply.text()}\n${log}`);
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
