import type { GcpRuntime } from "@sandport/emulators/internal";
import { type Target, target } from "../runner/target.ts";
import type { Case } from "../suite/case.ts";
import { type GcpBackend, openEmulated, openLive } from "./gcp/backend.ts";
import { controlPlaneCases } from "./gcp/control-plane.ts";
import { listedSnapshotCase, pauseCases } from "./gcp/pauses.ts";
import { plainCommandCases } from "./gcp/plain-commands.ts";
import { plainLimitCases } from "./gcp/plain-limits.ts";
import { refusalCases } from "./gcp/refusals.ts";
import { foreignAgentCase, relayCases } from "./gcp/relay.ts";
import { restoreCases } from "./gcp/restores.ts";
import { queueingCase } from "./gcp/shell-server.ts";
import { slowCreateCases } from "./gcp/slow-creates.ts";

const column = (runtime: GcpRuntime, cases: readonly Case<GcpBackend>[]): Target =>
  target({
    name: `gcp:${runtime}`,
    evidence: "emulated",
    missing: () => (process.platform === "linux" ? undefined : "Linux"),
    open: () => openEmulated(runtime),
    cases,
    live: { alsoCreates: 'an engine named "sandport" and templates, which stay', open: () => openLive(runtime) },
  });

// The runtimes share their control plane, so one column checks it.
export const gcpTargets: readonly Target[] = [
  column("shell", [
    ...relayCases,
    ...restoreCases,
    ...controlPlaneCases,
    ...slowCreateCases,
    ...refusalCases,
    ...pauseCases,
    listedSnapshotCase,
    queueingCase,
  ]),
  column("agent", [...relayCases, ...restoreCases, foreignAgentCase]),
  column("plain-agent", [...relayCases, ...restoreCases, ...plainCommandCases, ...plainLimitCases]),
];
