import { type Sandbox, SandboxError, type SandboxInfo, type SandboxProvider, supports } from "@sandport/core";
import type { Labels } from "../input/labels.ts";

type Key = string | { name: string };

/** Shorter prefixes are too easily a mistyped name. */
const SHORTEST_PREFIX = 4;

/** Those that have not ended, newest first. */
export async function listSandboxes(
  provider: SandboxProvider,
  signal: AbortSignal,
  selection: { labels?: Labels | undefined; orphans?: boolean | undefined } = {},
): Promise<SandboxInfo[]> {
  const { name } = provider;
  if (!supports(provider, "list")) throw new Error(`${name} cannot list its sandboxes. Address them by name or id.`);
  // A provider that has no labels refuses them.
  const listed = await (provider as SandboxProvider<"list" | "labels">).list({ signal, ...selection });
  const live = listed.filter(({ state }) => state !== "terminated");
  return live.sort((a, b) => (b.createdAt?.getTime() ?? 0) - (a.createdAt?.getTime() ?? 0));
}

/** By name, else by id, else by the start of one id. */
export async function findSandbox(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<Sandbox> {
  const named = await lookUp(provider, { name: key }, signal);
  if (named) return named;
  const id = supports(provider, "list") ? idAmong(await listSandboxes(provider, signal), key) : key;
  const sandbox = id === undefined ? undefined : await lookUp(provider, id, signal);
  if (!sandbox) throw noSuchSandbox(provider, key);
  return sandbox;
}

/** Does not need the sandbox to answer, so that a broken one can be removed. */
export async function findId(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<string | undefined> {
  const idOf = (wanted: Key): Promise<string | undefined> =>
    lookUp(provider, wanted, signal).then((sandbox) => sandbox?.id, idOfSilent);
  if (!supports(provider, "list")) return (await idOf({ name: key })) ?? idOf(key);
  const all = await listSandboxes(provider, signal);
  // Of several with one name, the oldest is the one that other commands use.
  const listed = all.find(({ id }) => id === key) ?? all.findLast(({ name }) => name === key);
  // A listing does not show a name that was too long for the backend's label.
  return listed?.id ?? (await idOf({ name: key })) ?? idAmong(all, key);
}

export function noSuchSandbox(provider: SandboxProvider, key: string): Error {
  const remedy = 'It may have expired, or be under another --provider or --scope. "sandport ls" shows what there is.';
  return new Error(`There is no sandbox "${key}" on ${provider.name}. ${remedy}`);
}

function idAmong(all: readonly SandboxInfo[], key: string): string | undefined {
  if (all.some(({ id }) => id === key)) return key;
  const ids = key.length < SHORTEST_PREFIX ? [] : all.map(({ id }) => id).filter((id) => id.startsWith(key));
  if (ids.length > 1) throw new Error(`"${key}" starts ${ids.length} ids: ${ids.join(", ")}. Give more of the id.`);
  return ids[0];
}

function lookUp(provider: SandboxProvider, key: Key, signal: AbortSignal): Promise<Sandbox | undefined> {
  return provider.get(key, { signal }).catch((error: unknown) => {
    // Text that could only have been a name.
    if (typeof key === "string" && SandboxError.is(error, "INVALID_INPUT")) return undefined;
    throw error;
  });
}

function idOfSilent(error: unknown): string {
  if (SandboxError.is(error, "SANDBOX_UNREACHABLE") && error.sandboxId !== undefined) return error.sandboxId;
  throw error;
}
