import { SandboxError, type SandboxProvider } from "@sandport/core";
import type { KubernetesOptions } from "@sandport/provider-kubernetes";
import { layered, variable } from "./environment.ts";
import { kubernetesEnvironment } from "./settings.ts";

const ISOLATIONS = ["container", "gvisor", "microvm"] as const;

export async function openKubernetes(given: KubernetesOptions): Promise<SandboxProvider> {
  const { kubernetes } = await import("@sandport/provider-kubernetes");
  const environment: KubernetesOptions = {
    ...kubernetesEnvironment(),
    image: variable("KUBERNETES_IMAGE"),
    runtimeClass: given.runtimeClass ?? runtimeClassIn(variable("KUBERNETES_RUNTIME_CLASS")),
  };
  return kubernetes(layered(environment, given));
}

/** A name says nothing of what a class gives, so the isolation is never guessed from it. */
function runtimeClassIn(text: string | undefined): KubernetesOptions["runtimeClass"] {
  if (text === undefined) return undefined;
  const [, name, word] = /^(.+):(.+)$/.exec(text) ?? [];
  const isolation = ISOLATIONS.find((known) => known === word);
  if (name && isolation) return { name, isolation };
  const form = `NAME:ISOLATION, such as kata:microvm, where ISOLATION is one of ${ISOLATIONS.join(", ")}`;
  throw new SandboxError("INVALID_INPUT", `SANDPORT_KUBERNETES_RUNTIME_CLASS must be ${form}.`, { effect: "none" });
}
