import { execFile } from "node:child_process";
import * as z from "zod/mini";
import { parseJson } from "../../parse-json.ts";
import { readClientConfig } from "../engine/client-config.ts";

export type RegistryCredentials = { serveraddress: string } & (
  | { username: string; password: string }
  | { identitytoken: string }
);

/** Docker's client files Docker Hub under this name. */
const HUB = "https://index.docker.io/v1/";
const HELPER_TIMEOUT_MS = 60_000;

const helperReply = z.object({ Username: z.string(), Secret: z.string() });

/** What `docker login` stored for a registry. A helper that fails is reported, and leaves the pull anonymous. */
export async function registryCredentials(
  registry: string,
  options: { env: NodeJS.ProcessEnv; signal: AbortSignal; warn(message: string): void },
): Promise<RegistryCredentials | undefined> {
  const { auths, credHelpers, credsStore } = await readClientConfig(options.env);
  const serveraddress = ["docker.io", "index.docker.io"].includes(registry) ? HUB : registry;
  const entry = <T>(byServer: Record<string, T> | null | undefined): T | undefined =>
    Object.entries(byServer ?? {}).find(([server]) => hostOf(server) === hostOf(serveraddress))?.[1];

  const helper = entry(credHelpers) ?? credsStore;
  const kept = helper ? await askHelper(`docker-credential-${helper}`, serveraddress, options) : undefined;
  if (kept?.Username === "<token>") return { serveraddress, identitytoken: kept.Secret };
  if (kept?.Secret) return { serveraddress, username: kept.Username, password: kept.Secret };

  const { auth, identitytoken } = entry(auths) ?? {};
  if (identitytoken) return { serveraddress, identitytoken };
  if (!auth) return undefined;
  const [username = "", ...password] = Buffer.from(auth, "base64").toString().split(":");
  return { serveraddress, username, password: password.join(":") };
}

function hostOf(server: string): string {
  return server.replace(/^https?:\/\//, "").replace(/\/.*/s, "");
}

function askHelper(
  program: string,
  server: string,
  { env, signal, warn }: Parameters<typeof registryCredentials>[1],
): Promise<z.infer<typeof helperReply> | undefined> {
  return new Promise((resolve) => {
    const child = execFile(program, ["get"], { env, signal, timeout: HELPER_TIMEOUT_MS }, (error, stdout) => {
      if (error && !signal.aborted && !stdout.includes("credentials not found")) {
        warn(`${program} failed (${error.code ?? error.signal}), so it gave no credentials for ${server}.`);
      }
      resolve(error ? undefined : parseJson(helperReply, stdout));
    });
    child.stdin?.on("error", () => {}).end(server);
  });
}
