import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { missingFor, namespacesVariant, type Variant } from "@sandport/provider-local/variants";
import { type Target, target } from "../runner/target.ts";
import type { Backend } from "../suite/backend.ts";
import { gatewayCases } from "./gateway/cases.ts";
import { localCases } from "./local-cases.ts";
import { seccompCases } from "./namespaces-cases.ts";

export async function openNamespaces(): Promise<Backend> {
  const options = { runtime: "namespaces", home: await mkdtemp(join(tmpdir(), "sandport-")) } as const;
  return {
    provider: (common) => local({ ...options, ...common }),
    child: { module: "@sandport/provider-local", export: "local", options },
    close: () => rm(options.home, { recursive: true, force: true }),
  };
}

/** The lines that a change of launcher or shell could break. */
function variant(choice: Variant, only: readonly string[]): Target {
  return target({
    name: "local:namespaces",
    variant: Object.values(choice).join("-"),
    evidence: "real",
    only,
    cases: seccompCases,
    missing: () => missingFor(choice),
    async open() {
      const options = { ...choice, home: await mkdtemp(join(tmpdir(), "sandport-")) };
      return {
        provider: (common) => namespacesVariant({ ...options, ...common }),
        child: { module: "@sandport/provider-local/variants", export: "namespacesVariant", options },
        close: () => rm(options.home, { recursive: true, force: true }),
      };
    },
  });
}

export const namespacesTargets: readonly Target[] = [
  target({
    name: "local:namespaces",
    evidence: "real",
    missing: () => missingFor({}),
    open: openNamespaces,
    cases: [...localCases, ...gatewayCases, ...seccompCases],
  }),
  variant({ launcher: "unshare", shell: "bash" }, ["C", "D3", "F", "K", "P"]),
  variant({ launcher: "bubblewrap", shell: "busybox" }, ["C", "D3", "F", "J", "K", "N4"]),
];
