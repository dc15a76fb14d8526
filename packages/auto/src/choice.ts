import { SandboxError } from "@sandport/core";

const runtimes = {
  local: ["namespaces", "docker", "gvisor", "microsandbox"],
  gcp: ["shell", "agent", "plain-agent"],
  aws: ["code-interpreter", "agent-runtime"],
  kubernetes: ["pod"],
} as const;

export type Family = keyof typeof runtimes;
export type Runtime<F extends Family> = (typeof runtimes)[F][number];

/** With no runtime, the family's default is meant. */
export type Choice = { [F in Family]: { family: F; runtime?: Runtime<F> } }[Family];

const choices = new Map(
  Object.entries(runtimes).flatMap(([family, names]) => [
    [family, { family } as Choice] as const,
    ...names.map((runtime) => [`${family}:${runtime}`, { family, runtime } as Choice] as const),
  ]),
);

/** Each provider with each of its runtimes, such as "local:docker". */
export const providerNames: readonly string[] = [...choices.keys()].filter((name) => name.includes(":"));

export function parseChoice(name: string): Choice {
  const choice = choices.get(name);
  if (choice) return choice;
  const message = `There is no such provider. Use one of: ${[...choices.keys()].join(", ")}.`;
  throw new SandboxError("INVALID_INPUT", message, { effect: "none" });
}
