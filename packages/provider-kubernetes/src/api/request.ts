const GROUPS = {
  events: "api/v1",
  jobs: "apis/batch/v1",
  namespaces: "api/v1",
  networkpolicies: "apis/networking.k8s.io/v1",
  pods: "api/v1",
  rolebindings: "apis/rbac.authorization.k8s.io/v1",
  roles: "apis/rbac.authorization.k8s.io/v1",
  serviceaccounts: "api/v1",
} as const;

export type Resource = keyof typeof GROUPS;

export interface Target {
  readonly resource: Resource;
  readonly name?: string | undefined;
  readonly subresource?: "exec";
  /** A list repeats its key. */
  readonly query?: Readonly<Record<string, string | readonly string[] | undefined>>;
}

export interface ApiRequest extends Target {
  /** A PATCH is a JSON merge patch. */
  readonly method: "GET" | "POST" | "PATCH" | "DELETE";
  readonly body?: object;
}

export function urlOf(server: string, namespace: string, { resource, name, subresource, query = {} }: Target): URL {
  const steps = [...(resource === "namespaces" ? [] : ["namespaces", namespace]), resource, name, subresource];
  const path = steps.flatMap((step) => (step === undefined ? [] : encodeURIComponent(step))).join("/");
  const url = new URL(`${server}/${GROUPS[resource]}/${path}`);
  for (const [key, values = []] of Object.entries(query)) {
    for (const value of [values].flat()) url.searchParams.append(key, value);
  }
  return url;
}
