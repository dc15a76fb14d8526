import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { EngineAddress } from "./address.ts";

/** As many as Linux follows, so that a circle of links ends. */
const MOST_LINKS = 40;

/** Names an engine in one way, however its address was spelled. Refs store it. */
export async function placeOf(address: EngineAddress): Promise<string> {
  if ("origin" in address) {
    const { hostname, port, protocol } = new URL(address.origin);
    const host = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(hostname) ? "localhost" : hostname;
    return `engine ${host}:${port || (protocol === "https:" ? 443 : 80)}`;
  }
  const { socketPath } = address;
  const isNamedPipe = /^[\\/]{2}\.[\\/]/.test(socketPath);
  return `engine ${isNamedPipe ? socketPath.replaceAll("\\", "/").toLowerCase() : await followLinks(socketPath)}`;
}

/** Like `realpath`, but the same while the engine is stopped and its socket or its folder is missing. */
async function followLinks(path: string, linksLeft: number = MOST_LINKS): Promise<string> {
  const real = await realpath(path).catch(() => undefined);
  if (real !== undefined || dirname(path) === path || linksLeft === 0) return real ?? path;
  const folder = await followLinks(dirname(path), linksLeft - 1);
  const target = await readlink(join(folder, basename(path))).catch(() => undefined);
  return target === undefined ? join(folder, basename(path)) : followLinks(resolve(folder, target), linksLeft - 1);
}
