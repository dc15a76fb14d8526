import { existsSync } from "node:fs";
import type { AwsRuntime } from "@sandport/emulators/internal";
import { cases as commonCases } from "../cases/index.ts";
import { type Target, target } from "../runner/target.ts";
import type { Case } from "../suite/case.ts";
import { agentRuntimeCases } from "./aws/agent-runtime-cases.ts";
import { type AwsBackend, openEmulated, openLive } from "./aws/backend.ts";
import { bareImageCase, codeInterpreterCases } from "./aws/code-interpreter-cases.ts";
import { agentRuntimeSwitchCases, codeInterpreterSwitchCases, OTHER_TERMINAL } from "./aws/switch-cases.ts";
import { wireCases } from "./aws/wire-cases.ts";

const emulated = { evidence: "emulated", missing: () => (process.platform === "linux" ? undefined : "Linux") } as const;

const column = (runtime: AwsRuntime, cases: readonly Case<AwsBackend>[]): Target =>
  target({
    ...emulated,
    name: `aws:${runtime}`,
    open: () => openEmulated(runtime),
    cases,
    live: { open: () => openLive(runtime) },
  });

/** Without tar and gzip, folder copies go another way, so the first case of each line is not enough for them. */
const otherFileCases = commonCases.filter(
  (one) => one.id.startsWith("F") && one !== commonCases.find(({ id }) => id === one.id),
);

export const awsTargets: readonly Target[] = [
  column("code-interpreter", [...wireCases, ...codeInterpreterCases, ...codeInterpreterSwitchCases]),
  target({
    ...emulated,
    name: "aws:code-interpreter",
    variant: "other-terminal",
    only: ["C1", "C2", "C6", "C7", "C8", "D3", "D6", "F1", "F5", "J1", "J4", "K2", "K3"],
    firstOfEachLine: true,
    open: () => openEmulated("code-interpreter", OTHER_TERMINAL),
    cases: codeInterpreterCases,
  }),
  target({
    ...emulated,
    name: "aws:code-interpreter",
    variant: "bare-image",
    // R14 installs the guest of 0.1.0, which cannot run here.
    only: [...new Set(commonCases.map(({ id }) => id))].filter((id) => id !== "R14"),
    firstOfEachLine: true,
    missing: () => emulated.missing() ?? (existsSync("/usr/bin/python3") ? undefined : "python3 in /usr/bin"),
    open: () => openEmulated("code-interpreter", { image: "bare" }),
    cases: [bareImageCase, ...otherFileCases],
  }),
  column("agent-runtime", [...wireCases, ...agentRuntimeCases, ...agentRuntimeSwitchCases]),
];
