import { SandboxError } from "../api/sandbox-error.ts";
import type { Backend } from "./backend.ts";

/** Gives the expiry that holds afterwards. A repeat counts from its own, later time, which is still "at least `ttlMs`". */
export async function requestExtension(
  backend: Backend,
  id: string,
  ttlMs: number,
  signal: AbortSignal | undefined,
): Promise<Date> {
  const maxTtlMs = Math.ceil(backend.traits.maxTtlMs);
  const request = { ttlMs: Math.min(Math.ceil(ttlMs), maxTtlMs), maxTtlMs };
  const expiresAt = await backend.repeat({ operation: "extend", sandboxId: id, signal }, async (deadline) =>
    backend.driver.extend?.(id, request, deadline),
  );
  if (expiresAt instanceof Date && !Number.isNaN(expiresAt.getTime())) return expiresAt;
  const message = `${backend.name} gave no expiry for sandbox ${id} after extending it.`;
  throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "unknown", sandboxId: id });
}
