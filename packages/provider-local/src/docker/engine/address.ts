import * as z from "zod/mini";

/** Where an engine listens. Plain data with no secret in it, so that a watchdog can be told. */
export const engineAddress = z.union([
  z.object({ socketPath: z.string() }),
  z.object({
    origin: z.string(),
    /** `folder` may hold ca.pem, cert.pem and key.pem. */
    tls: z.optional(z.object({ folder: z.string(), verify: z.boolean() })),
  }),
]);
export type EngineAddress = z.infer<typeof engineAddress>;

export function describeAddress(address: EngineAddress): string {
  return "socketPath" in address ? address.socketPath : address.origin;
}

/** Such an engine sees neither this machine's files nor its loopback. */
export function isRemote(address: EngineAddress): boolean {
  return "origin" in address && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(address.origin).hostname);
}
