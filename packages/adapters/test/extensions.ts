import type { Sandbox, SandboxProvider } from "@sandport/core";
import { overriding } from "./overriding.ts";

/** A provider whose sandboxes seem about to end, and the extensions that were asked of them. */
export function notingExtensions(provider: SandboxProvider) {
  const asked: number[] = [];
  const noting = (sandbox: Sandbox) =>
    overriding(sandbox, { expiresAt: new Date(), extend: async (ms: number) => void asked.push(ms) });
  const members = {
    create: async (options) => noting(await provider.create(options)),
    async getOrCreate(key, options) {
      const { sandbox, created } = await provider.getOrCreate(key, options);
      return { sandbox: noting(sandbox), created };
    },
  };
  return { provider: overriding(provider, members), asked };
}

/** For adapters that make their own sandbox. */
export const LIFETIMES = [
  ["no ttlMs", {}, [15 * 60_000]],
  ["a ttlMs", { create: { ttlMs: 600_000 } }, []],
  ["a ttlMs and keepAliveMs", { create: { ttlMs: 600_000 }, keepAliveMs: 3_600_000 }, [3_600_000]],
] as const;
