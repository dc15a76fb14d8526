import { local } from "@sandport/provider-local";
import type { Backend } from "../../suite/backend.ts";

export async function openReal(): Promise<Backend> {
  const options = { runtime: "microsandbox" } as const;
  return {
    provider: (common) => local({ ...options, ...common }),
    child: { module: "@sandport/provider-local", export: "local", options },
  };
}
