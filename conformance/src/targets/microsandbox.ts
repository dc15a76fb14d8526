import { missingPackage } from "@sandport/provider-local/stand-in-provider";
import { TestEngine } from "@sandport/provider-local/test-engine";
import { sweepCase } from "../owners/sweep-case.ts";
import { type Target, target } from "../runner/target.ts";
import { machineCases } from "./microsandbox/machine-cases.ts";
import { openReal } from "./microsandbox/real.ts";
import { openStandIn } from "./microsandbox/stand-in.ts";

export const microsandboxTargets: readonly Target[] = [
  target({
    name: "local:microsandbox",
    evidence: "stand-in",
    missing: async () => (await missingPackage()) ?? (await new TestEngine().missing()),
    open: openStandIn,
    cases: [sweepCase, ...machineCases],
    live: { alsoCreates: "a copy of the image in microsandbox's cache, which stays", open: openReal },
  }),
];
