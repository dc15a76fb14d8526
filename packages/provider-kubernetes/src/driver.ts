import type { Sandbox } from "@sandport/core";
import { type Driver, type DriverContext, defineProvider, type SandboxSpec } from "@sandport/core/driver";
import type { ApiServer } from "./api/api-server.ts";
import { DenyPolicy } from "./egress/policy.ts";
import { podChannel } from "./exec/channel.ts";
import type { PodSettings } from "./options.ts";
import { jobManifest, labelsFor, podManifest } from "./pod/manifests.ts";
import { idOf } from "./pod/names.ts";
import { podSpec, type SecurityLevel } from "./pod/pod-spec.ts";
import { requiredLevel } from "./pod/security-level.ts";
import { createJob, createPod, deleteSandbox, extendSandbox } from "./sandboxes/changes.ts";
import { findSandboxes, getSandbox } from "./sandboxes/look-up.ts";

const CAPABILITIES = ["image", "resources", "egress", "list", "labels", "extend"] as const;

export function kubernetesDriver(
  api: ApiServer,
  settings: PodSettings,
  context: DriverContext,
): Driver<(typeof CAPABILITIES)[number]> {
  const policy = new DenyPolicy(api, context);
  let level: SecurityLevel | undefined;

  function learnLevel(spec: SandboxSpec, signal: AbortSignal): Promise<SecurityLevel> {
    const trial = podManifest(idOf(spec), labelsFor(spec, context.scope), podSpec(spec, settings, "baseline"));
    return context.read("dry-run", (attempt) => requiredLevel(api, trial, attempt), signal);
  }

  /** In a scope of its own, so that the caller's listings do not show it. */
  function makeControl({ image, cpus, memoryMb }: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
    const options = { scope: "sandport-egress-control", budgets: context.budgets() };
    const provider = defineProvider((inner) => kubernetesDriver(api, settings, inner), options);
    return provider.create({ image, cpus, memoryMb, egress: "allow", signal });
  }

  return {
    name: "kubernetes:pod",
    capabilities: CAPABILITIES,
    traits: {
      isolation: settings.runtimeClass?.isolation ?? "container",
      atomicNames: true,
      defaultEgress: "deny",
      readOnlyMountsEnforced: false,
      snapshotRestartsWorkload: false,
      maxTtlMs: 30 * 24 * 60 * 60 * 1000,
    },
    // Under gVisor, starting a process takes many times as long.
    budgets: settings.runtimeClass?.isolation === "gvisor" ? { requestMs: 60_000 } : {},
    defaultImage: settings.image,
    privateVarTmp: true,

    async place() {
      const { server, namespace } = await api.location();
      return `namespace ${namespace} of ${server}`;
    },

    async prepare(spec, signal) {
      level ??= await learnLevel(spec, signal);
      if (spec.egress !== "allow") await policy.ensure(() => makeControl(spec, signal), signal);
    },
    create: async (spec, signal) =>
      createJob(api, spec, jobManifest(spec, context.scope, podSpec(spec, settings, level ?? "baseline")), signal),
    boot: (id, signal) => createPod(api, id, signal),
    get: (id, signal) => getSandbox(api, context, id, signal),
    find: (query, signal) => findSandboxes(api, context, query, signal),
    delete: (id, signal) => deleteSandbox(api, id, signal),
    extend: (id, request, signal) => extendSandbox(api, id, request, signal),
    channel: (id) => podChannel(api, id),
    close: async () => api.close(),
  };
}
