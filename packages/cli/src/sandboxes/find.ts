import { type Sandbox, SandboxError, type SandboxInfo, type SandboxProvider, supports } from "@sandport/core";

/** Shorter prefixes are too easily a mistyped name. */
const SHORTEST_PREFIX = 4;

/** Those that have not ended, newest first. */
export async function listSandboxes(provider: SandboxProvider, signal: AbortSignal): Promise<SandboxInfo[]> {
  const { name } = provider;
  if (!supports(provider, "list")) throw new Error(`${name} cannot list its sandboxes. Address them by name or id.`);
  const live = (await provider.list({ signal })).filter(({ state }) => state !== "terminated");
  return live.sort((a, b) => (b.createdAt?.getTime() ?? 0) - (a.createdAt?.getTime() ?? 0));
}

/** By name, else by id, else by the start of one id. */
export async function findSandbox(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<Sandbox> {
  const sandbox = await (supports(provider, "list") ? listed(provider, key, signal) : unlisted(provider, key, signal));
  if (!sandbox) throw noSuchSandbox(provider, key);
  return sandbox;
}

/** Does not need the sandbox to answer, so that a broken one can be removed. */
export async function findId(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<string | undefined> {
  if (!supports(provider, "list")) return (await unlisted(provider, key, signal))?.id;
  const all = await listSandboxes(provider, signal);
  const [exact] = [...all.filter(({ id }) => id === key), ...all.filter(({ name }) => name === key)];
  if (exact) return exact.id;
  const ids = key.length < SHORTEST_PREFIX ? [] : all.map(({ id }) => id).filter((id) => id.startsWith(key));
  if (ids.length > 1) throw new Error(`"${key}" starts ${ids.length} ids: ${ids.join(", ")}. Give more of the id.`);
  return ids[0];
}

export function noSuchSandbox(provider: SandboxProvider, key: string): Error {
  const remedy = 'It may have expired, or be under another --provider or --scope. "sandport ls" shows what there is.';
  return new Error(`There is no sandbox "${key}" on ${provider.name}. ${remedy}`);
}

async function listed(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<Sandbox | undefined> {
  const named = await provider.get({ name: key }, { signal });
  if (named) return named;
  const id = await findId(provider, key, signal);
  return id === undefined ? undefined : provider.get(id, { signal });
}

async function unlisted(provider: SandboxProvider, key: string, signal: AbortSignal): Promise<Sandbox | undefined> {
  const named = await provider.get({ name: key }, { signal });
  if (named) return named;
  return provider.get(key, { signal }).catch((error: unknown) => {
    // Text that could only have been a name.
    if (SandboxError.is(error, "INVALID_INPUT")) return undefined;
    throw error;
  });
}
