import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { invalidInput, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import type { EngineAddress } from "./address.ts";
import { configFolder, readClientConfig, readSettings } from "./client-config.ts";
import { unavailable } from "./errors.ts";

type Tls = { folder: string; verify: boolean } | undefined;

const contextMeta = z.object({
  Endpoints: z.object({ docker: z.object({ Host: z.string(), SkipTLSVerify: z.optional(z.boolean()) }) }),
});

/** In the order of Docker's own client. An engine that is named is never swapped for another. */
export async function findEngine(
  host: string | undefined,
  env: NodeJS.ProcessEnv = process.env,
  sockets: readonly string[] = usualSockets(env),
): Promise<EngineAddress> {
  if (host) return parseHost(host, "options.host", tlsFromEnv(env));
  if (env.DOCKER_HOST) return parseHost(env.DOCKER_HOST, "DOCKER_HOST", tlsFromEnv(env));
  const context = env.DOCKER_CONTEXT || (await readClientConfig(env)).currentContext;
  if (context && context !== "default") return contextAddress(context, env);
  return firstListening(sockets);
}

export function usualSockets(env: NodeJS.ProcessEnv): string[] {
  if (process.platform === "win32") return ["//./pipe/docker_engine"];
  const inHome = (path: string): string => join(env.HOME || homedir(), path);
  const inRuntime = (path: string): string[] => (env.XDG_RUNTIME_DIR ? [join(env.XDG_RUNTIME_DIR, path)] : []);
  return [
    "/var/run/docker.sock",
    ...inRuntime("docker.sock"),
    ...[".docker/run", ".docker/desktop", ".colima/default", ".config/colima/default", ".orbstack/run", ".rd"].map(
      (folder) => inHome(`${folder}/docker.sock`),
    ),
    ...inRuntime("podman/podman.sock"),
    "/run/podman/podman.sock",
    ...(process.platform === "darwin" ? [join(tmpdir(), "podman/podman-machine-default-api.sock")] : []),
  ];
}

function tlsFromEnv(env: NodeJS.ProcessEnv): Tls {
  if (!env.DOCKER_TLS_VERIFY && !env.DOCKER_TLS) return undefined;
  return { folder: resolve(env.DOCKER_CERT_PATH || configFolder(env)), verify: Boolean(env.DOCKER_TLS_VERIFY) };
}

async function contextAddress(name: string, env: NodeJS.ProcessEnv): Promise<EngineAddress> {
  const contexts = resolve(configFolder(env), "contexts");
  const digest = createHash("sha256").update(name).digest("hex");
  const meta = await readSettings(join(contexts, "meta", digest, "meta.json"), contextMeta);
  if (!meta) throw unavailable(`The Docker context "${name}" does not exist. Choose one with \`docker context use\`.`);
  const { Host, SkipTLSVerify } = meta.Endpoints.docker;
  const folder = join(contexts, "tls", digest, "docker");
  const tls = SkipTLSVerify || existsSync(folder) ? { folder, verify: !SkipTLSVerify } : undefined;
  return parseHost(Host, `The Docker context "${name}"`, tls);
}

function parseHost(host: string, source: string, tls: Tls): EngineAddress {
  const [, scheme = "tcp", rest = ""] = /^(?:(\w+):\/\/)?(.*)$/s.exec(host.trim()) ?? [];
  if (scheme === "unix" && rest) return { socketPath: resolve(rest) };
  if (scheme === "npipe" && rest) return { socketPath: rest };
  if (scheme === "ssh") {
    throw unsupported(
      `${source} names an engine over ssh, which sandport does not speak. Forward its socket with ` +
        "`ssh -NL /tmp/docker.sock:/var/run/docker.sock HOST`, and name unix:///tmp/docker.sock.",
    );
  }
  const url = /^[^/]/.test(rest) && URL.canParse(`tcp://${rest}`) ? new URL(`tcp://${rest}`) : undefined;
  if (!url || !["tcp", "http", "https"].includes(scheme)) {
    throw invalidInput(`${source} must name an engine as unix:///path, tcp://host:port or npipe:////./pipe/name.`);
  }
  const secure = tls !== undefined || scheme === "https";
  const origin = `${secure ? "https" : "http"}://${url.hostname}:${url.port || (secure ? 2376 : 2375)}`;
  return tls ? { origin, tls } : { origin };
}

/** A stopped engine leaves its socket behind, so being there is not enough. */
async function firstListening(sockets: readonly string[]): Promise<EngineAddress> {
  let forbidden: string | undefined;
  for (const socketPath of sockets) {
    const failure = await new Promise<NodeJS.ErrnoException | undefined>((settle) => {
      const socket = connect(socketPath, () => {
        socket.destroy();
        settle(undefined);
      }).on("error", settle);
    });
    if (!failure) return { socketPath };
    if (failure.code === "EACCES") forbidden ??= socketPath;
  }
  // The first request then explains the denial.
  if (forbidden) return { socketPath: forbidden };
  throw unavailable(
    `No Docker engine is listening at ${sockets.join(", ")}. Start Docker, or name an engine with DOCKER_HOST.`,
  );
}
