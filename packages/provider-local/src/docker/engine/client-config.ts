import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf } from "@sandport/core/internal";
import * as z from "zod/mini";
import { parseJson } from "../../parse-json.ts";
import { unavailable } from "./errors.ts";

const clientConfig = z.object({
  currentContext: z.optional(z.string()),
  credsStore: z.optional(z.string()),
  credHelpers: z.nullish(z.record(z.string(), z.string())),
  auths: z.nullish(
    z.record(z.string(), z.object({ auth: z.optional(z.string()), identitytoken: z.optional(z.string()) })),
  ),
});

export function configFolder(env: NodeJS.ProcessEnv): string {
  return env.DOCKER_CONFIG || join(env.HOME || homedir(), ".docker");
}

/** The settings of Docker's own client. */
export async function readClientConfig(env: NodeJS.ProcessEnv): Promise<z.infer<typeof clientConfig>> {
  return (await readSettings(join(configFolder(env), "config.json"), clientConfig)) ?? {};
}

/** Undefined when there is no such file. An error never quotes the file, which may hold passwords. */
export async function readSettings<T>(path: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
  const text = (await readIfPresent(path))?.toString();
  if (!text?.trim()) return undefined;
  const settings = parseJson(schema, text);
  if (settings === undefined) throw unavailable(`${path} does not hold valid Docker settings. Repair or remove it.`);
  return settings;
}

export async function readIfPresent(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes((cause as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw unavailable(`Docker's settings could not be read: ${messageOf(cause)}`, cause);
  }
}
