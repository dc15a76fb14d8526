import { type Isolation, type ProviderOptions, SandboxError } from "@sandport/core";
import * as z from "zod/mini";

export interface KubernetesOptions extends ProviderOptions {
  /** The path of a kubeconfig file. Default: KUBECONFIG, else ~/.kube/config, else the pod's own service account. */
  kubeconfig?: string | undefined;
  /** Default: the kubeconfig's current context. */
  context?: string | undefined;
  /** Where the pods go. Default: the context's, else the pod's own, else "default". */
  namespace?: string | undefined;
  /** For a create that names none. Default "debian:stable-slim". */
  image?: string | undefined;
  /** Such as gVisor's or Kata's. `isolation` is your word for what it gives; without one, it is "container". */
  runtimeClass?: { name: string; isolation: Isolation } | undefined;
  /**
   * The last word on each pod's spec: node selectors, tolerations, pull secrets, volumes. It has to keep the container
   * named "sandbox", and may be called more than once for a sandbox.
   */
  pod?: ((spec: Record<string, unknown>) => Record<string, unknown>) | undefined;
}

export type ClusterChoice = Pick<KubernetesOptions, "kubeconfig" | "context" | "namespace">;
export type PodSettings = Pick<KubernetesOptions, "runtimeClass" | "pod"> & { readonly image: string };

const DEFAULT_IMAGE = "debian:stable-slim";

const matching = (pattern: RegExp, problem: string): z.ZodMiniString<string> =>
  z.string(problem).check(z.regex(pattern, problem));

export const namespaceName = matching(
  /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/,
  'must be a namespace\'s name: up to 63 lower-case letters, digits and "-"',
);
export const objectName = matching(
  /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/,
  'must be a name of lower-case letters, digits, "-" and "."',
);

export const clusterShape = {
  kubeconfig: z.optional(matching(/^[^\0\n]+$/, "must be the path of a kubeconfig file, not its text")),
  context: z.optional(matching(/./, "must be the name of a context")),
  namespace: z.optional(namespaceName),
};

/** The options that every provider takes pass through, for the core to check. */
const kubernetesOptions = z.looseObject(
  {
    ...clusterShape,
    image: z.optional(matching(/^\S+$/, 'must be an image reference, such as "python:3.13-slim"')),
    runtimeClass: z.optional(
      z.strictObject(
        {
          name: objectName,
          isolation: z.enum(
            ["namespaces", "container", "gvisor", "microvm"],
            'must be "container", "gvisor" or "microvm"',
          ),
        },
        'must have a name and an isolation, such as { name: "gvisor", isolation: "gvisor" }',
      ),
    ),
    pod: z.optional(
      z.custom<NonNullable<KubernetesOptions["pod"]>>((value) => typeof value === "function", "must be a function"),
    ),
  },
  "must be an object",
);

export function parseOptions(options: unknown): { cluster: ClusterChoice; pods: PodSettings; common: ProviderOptions } {
  const parsed = parseGiven(kubernetesOptions, options);
  const { kubeconfig, context, namespace, image = DEFAULT_IMAGE, runtimeClass, pod, ...common } = parsed;
  return { cluster: { kubeconfig, context, namespace }, pods: { image, runtimeClass, pod }, common };
}

/** The schema words its errors to follow a field's name. */
export function parseGiven<T>(schema: z.ZodMiniType<T>, options: unknown): T {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = ["options", ...(issue?.path ?? [])].join(".");
  throw new SandboxError("INVALID_INPUT", `${field} ${issue?.message}.`, { effect: "none" });
}
