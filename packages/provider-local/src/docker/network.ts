import type { SandboxSpec } from "@sandport/core/driver";

/** Any other container has no network at all, and whatever it is allowed goes through a gateway. */
export function isOnBridge({ egress, secrets }: SandboxSpec): boolean {
  return egress === "allow" && !secrets;
}

export function hostnameOf({ token }: SandboxSpec): string {
  return `sandport-${token.slice(0, 8)}`;
}
