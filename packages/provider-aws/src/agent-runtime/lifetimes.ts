import type { SandboxSpec } from "@sandport/core/driver";

/** What `init` tells the agent, which keeps the sandbox's time from then on. */
export interface Terms extends Pick<SandboxSpec, "maxTtlMs" | "idleTimeoutMs"> {
  readonly createdAt: number;
  readonly expiresAt: number;
}

/** The service keeps no records, so this is all that a driver knows of its sandboxes' lives. */
export class Lifetimes {
  /** Of the sandboxes that this driver creates. */
  readonly planned = new Map<string, Terms>();
  /** From each machine's latest reply. */
  readonly heard = new Map<string, { readonly expiresAt: number }>();

  plan(id: string, { ttlMs, maxTtlMs, idleTimeoutMs }: SandboxSpec): Date {
    const createdAt = Date.now();
    forgetExpired(this.planned);
    this.planned.set(id, { createdAt, expiresAt: createdAt + ttlMs, maxTtlMs, idleTimeoutMs });
    return new Date(createdAt + ttlMs);
  }

  hear(id: string, expiresAt: number | undefined): void {
    if (!this.heard.has(id)) forgetExpired(this.heard);
    if (expiresAt === undefined) this.heard.delete(id);
    else this.heard.set(id, { expiresAt });
  }

  forget(id: string): void {
    this.planned.delete(id);
    this.heard.delete(id);
  }
}

function forgetExpired(byId: Map<string, { readonly expiresAt: number }>): void {
  for (const [id, { expiresAt }] of byId) if (expiresAt < Date.now()) byId.delete(id);
}
