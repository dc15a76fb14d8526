import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { microsandboxOver, missingPackage } from "@sandport/provider-local/stand-in-provider";
import { BUSYBOX, TestEngine } from "@sandport/provider-local/test-engine";
import { sweepCase } from "../owners/sweep-case.ts";
import { bundle } from "../runner/bundle.ts";
import { type Target, target } from "../runner/target.ts";
import type { Backend } from "../suite/backend.ts";

async function openStandIn(): Promise<Backend> {
  const home = await mkdtemp(join(tmpdir(), "sandport-"));
  const options = { home, image: BUSYBOX, moduleUrl: await bundle("@sandport/provider-local/stand-in") };
  return {
    provider: (common) => microsandboxOver({ ...options, ...common }),
    child: { module: "@sandport/provider-local/stand-in-provider", export: "microsandboxOver", options },
    // Whatever holds here is Docker's doing.
    unenforced: ["resources", "egress"],
    close: () => rm(home, { recursive: true, force: true }),
  };
}

async function openReal(): Promise<Backend> {
  const options = { runtime: "microsandbox" } as const;
  return {
    provider: (common) => local({ ...options, ...common }),
    child: { module: "@sandport/provider-local", export: "local", options },
  };
}

export const microsandboxTargets: readonly Target[] = [
  target({
    name: "local:microsandbox",
    evidence: "stand-in",
    missing: async () => (await missingPackage()) ?? (await new TestEngine().missing()),
    open: openStandIn,
    cases: [sweepCase],
    live: { alsoCreates: "a copy of debian:stable-slim in microsandbox's image cache, which stays", open: openReal },
  }),
];
