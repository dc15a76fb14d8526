import type { SandboxProvider } from "@sandport/core";
import type { CaseOptions, Exception } from "./case.ts";

const SECTION_OF: Readonly<Record<string, string>> = {
  "aws:agent-runtime": "A",
  "gcp:plain-agent": "B",
  "gcp:shell": "G",
  "gcp:agent": "G",
};

/** The lines that section B lifts whole. Where it lifts a part, the case says so itself. */
const LIFTED_BY_B = new Set("C7 D3 D4 D7 D9 J6 K2 K3 K4 K5 K6 K7 F3 F5 O3 O4 O5".split(" "));

/** There are two grounds for a skip, and no others: a capability that is not claimed, and a listed exception. */
export function reasonToSkip(one: CaseOptions & { id: string }, provider: SandboxProvider): string | undefined {
  const lacking = one.needs?.find((capability) => !provider.capabilities[capability]);
  if (lacking) return `no "${lacking}" capability`;
  const exceptions: readonly Exception[] = [
    ...(LIFTED_BY_B.has(one.id) ? (["B"] as const) : []),
    ...(one.except ?? []),
  ];
  const exception = exceptions.find((line) => line.charAt(0) === SECTION_OF[provider.name]);
  return exception && `exception ${exception}`;
}
