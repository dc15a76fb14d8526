import { SandboxError, type SandboxProvider } from "@sandport/core";
import type { LocalOptions } from "@sandport/provider-local";
import type { Runtime } from "./choice.ts";
import { layered, variable } from "./environment.ts";

export type LocalSettings = LocalOptions & { image?: string | undefined; host?: string | undefined };

type Factory = (options: LocalSettings & { runtime?: Runtime<"local"> }) => SandboxProvider;

/** Gives only a runtime that can start. One that was named is never swapped. */
export async function openLocal(named: Runtime<"local"> | undefined, given: LocalSettings): Promise<SandboxProvider> {
  const runtime = named ?? (await defaultRuntime());
  const problem = await problemWith(runtime, given);
  if (problem === undefined) return open(runtime, given);
  if (named || runtime !== "namespaces") throw unavailable(problem);

  const dockerProblem = await problemWith("docker", given);
  if (dockerProblem !== undefined) throw unavailable(`${problem} Docker cannot stand in: ${dockerProblem}`);
  const message = `Using local:docker, since namespaces cannot start here. ${problem}`;
  if (given.onEvent) given.onEvent({ type: "warning", operation: "selectProvider", message });
  else process.emitWarning(message, "SandportWarning");
  return open("docker", given);
}

async function defaultRuntime(): Promise<Runtime<"local">> {
  const { local } = await import("@sandport/provider-local");
  return local().name === "local:namespaces" ? "namespaces" : "docker";
}

async function open(runtime: Runtime<"local">, { host, ...given }: LocalSettings): Promise<SandboxProvider> {
  const { local } = await import("@sandport/provider-local");
  const ambient: LocalSettings = {
    image: runtime === "namespaces" ? undefined : variable("LOCAL_IMAGE"),
    host: runtime === "docker" || runtime === "gvisor" ? host : undefined,
  };
  return (local as Factory)({ ...layered(ambient, given), runtime });
}

async function problemWith(runtime: Runtime<"local">, { host }: LocalSettings): Promise<string | undefined> {
  const { runtimeProblem } = await import("@sandport/provider-local");
  return runtimeProblem(runtime, { host });
}

function unavailable(message: string): SandboxError {
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
}
