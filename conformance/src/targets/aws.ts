import type { AwsRuntime } from "@sandport/emulators/internal";
import { type Target, target } from "../runner/target.ts";
import { agentRuntimeCases } from "./aws/agent-runtime-cases.ts";
import { openEmulated, openLive } from "./aws/backend.ts";
import { codeInterpreterCases } from "./aws/code-interpreter-cases.ts";
import { wireCases } from "./aws/wire-cases.ts";

const ownCases = { "code-interpreter": codeInterpreterCases, "agent-runtime": agentRuntimeCases };

function column(runtime: AwsRuntime): Target {
  return target({
    name: `aws:${runtime}`,
    evidence: "emulated",
    missing: () => (process.platform === "linux" ? undefined : "Linux"),
    open: () => openEmulated(runtime),
    cases: [...wireCases, ...ownCases[runtime]],
    live: { open: () => openLive(runtime) },
  });
}

export const awsTargets: readonly Target[] = [column("code-interpreter"), column("agent-runtime")];
