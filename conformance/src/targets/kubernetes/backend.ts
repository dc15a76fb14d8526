import { type KubernetesOptions, kubernetes } from "@sandport/provider-kubernetes";
import type { AnyProvider, Backend } from "../../suite/backend.ts";
import type { Trial } from "../../suite/trial.ts";
import type { TestNamespace } from "./cluster.ts";

export interface KubernetesBackend extends Backend {
  readonly namespace: TestNamespace;
}

export type KubernetesTrial = Trial<KubernetesBackend>;

/** A provider with options of the case's own, in a scope of its own. Its sandboxes are deleted after the case. */
export function ownProvider(
  t: KubernetesTrial,
  options: KubernetesOptions = {},
  namespace = t.backend.namespace,
): AnyProvider {
  const scope = t.unique("scope");
  const provider = kubernetes({ ...namespace.options, scope, onEvent: (event) => t.events.push(event), ...options });
  t.defer(async () => {
    await provider.close();
    await using plain = kubernetes({ ...namespace.options, scope });
    await Promise.all((await plain.list()).map(({ id }) => plain.terminate(id)));
  });
  return provider as AnyProvider;
}

/** For `options.pod`: lays `changes` over the sandbox's container. */
export const withContainer =
  (changes: object): NonNullable<KubernetesOptions["pod"]> =>
  (spec) => ({ ...spec, containers: (spec.containers as object[]).map((container) => ({ ...container, ...changes })) });
