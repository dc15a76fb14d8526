import type { SandboxProvider } from "@sandport/core";
import { type GcpOptions, gcp } from "@sandport/provider-gcp";

export type PortableOptions = GcpOptions & { runtime: string; accessToken?: string | undefined };

/** `gcp` with options that survive JSON. */
export function portableGcp({ accessToken, ...options }: PortableOptions): SandboxProvider {
  const auth = accessToken ? { getAccessToken: async () => accessToken } : undefined;
  return gcp({ ...options, auth } as GcpOptions);
}
