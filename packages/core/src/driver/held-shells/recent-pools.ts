// Nothing tells a channel that its provider was dropped unclosed, so it loses its idle shells to newer channels.

interface Pool {
  closeIdle(): void;
}

const POOLS_PER_SANDBOX = 4;
/** Shared by all channels that do not say which sandbox is theirs. */
const UNNAMED_POOLS = 64;

/** The pools that hold idle shells, by sandbox. The most recently used comes last. */
const recent = new Map<string | undefined, Set<Pool>>();

export function markRecent(sandboxId: string | undefined, pool: Pool): void {
  const pools = recent.get(sandboxId) ?? new Set();
  pools.delete(pool);
  recent.set(sandboxId, pools.add(pool));
  const [oldest] = pools;
  if (pools.size > (sandboxId === undefined ? UNNAMED_POOLS : POOLS_PER_SANDBOX)) oldest?.closeIdle();
}

export function forgetRecent(sandboxId: string | undefined, pool: Pool): void {
  const pools = recent.get(sandboxId);
  if (pools?.delete(pool) && pools.size === 0) recent.delete(sandboxId);
}
