// The cluster of .ci/test-kubernetes.sh, as its administrator sees it.
import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { provisionKubernetes } from "@sandport/provider-kubernetes/provision";
import * as z from "zod/mini";
import type { EgressRule } from "../../suite/backend.ts";
import { until } from "../../suite/checks.ts";

export const CLUSTER_FOLDER = process.env.SANDPORT_TEST_CLUSTER ?? "";
export const ADMIN_KUBECONFIG = join(CLUSTER_FOLDER, "kubeconfig");
export const API_SERVER = { host: "127.0.0.1", port: 443 };
export const NODE_ADDRESS = "10.244.0.1";
export const BUSYBOX = "sandport-test/busybox";
export const NODE_IMAGE = "sandport-test/node";
export const PYTHON_IMAGE = "sandport-test/python";
export const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };

const CA_FILE = join(CLUSTER_FOLDER, "state/pki/ca.crt");
const ADMIN = "http://127.0.0.1:8001";
const GROUPS = { jobs: "apis/batch/v1", networkpolicies: "apis/networking.k8s.io/v1" } as const;

const object = z.looseObject({
  metadata: z.looseObject({ name: z.string(), labels: z.optional(z.record(z.string(), z.string())) }),
  spec: z.optional(z.record(z.string(), z.unknown())),
  status: z.optional(z.record(z.string(), z.unknown())),
});
type ClusterObject = z.infer<typeof object>;

export function missingCluster(): string | undefined {
  return CLUSTER_FOLDER ? undefined : "a cluster of its own: see .ci/check-kubernetes.sh";
}

export const clusterAuthority = (): Promise<Buffer> => readFile(CA_FILE);

async function admin(method: string, path: string, body?: object): Promise<unknown> {
  const init = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${ADMIN}/${path}`, { method, ...init });
  if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${await response.text()}`);
  return response.json();
}

/** A provisioned namespace. It and its files go when the cluster does. */
export class TestNamespace {
  readonly name: string;
  /** For `kubernetes()`, as the namespace's own service account. */
  readonly options = { kubeconfig: "", image: BUSYBOX };
  token = "";

  /** The start of the name tells .ci/kubernetes/policy-bridge.sh how to treat it. */
  static async make(stem: string, labels: Record<string, string> = {}): Promise<TestNamespace> {
    const namespace = new TestNamespace(`${stem}-${randomBytes(4).toString("hex")}`);
    const { name } = namespace;
    await admin("POST", "api/v1/namespaces", { metadata: { name, labels } });
    await provisionKubernetes({ kubeconfig: ADMIN_KUBECONFIG, namespace: name });
    const spec = {
      user: `system:serviceaccount:${name}:sandport`,
      resourceAttributes: { namespace: name, verb: "create", resource: "pods" },
    };
    await until("the Role applies", async () => {
      const review = await admin("POST", "apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
      return z.object({ status: z.object({ allowed: z.boolean() }) }).parse(review).status.allowed;
    });
    namespace.token = await namespace.newToken();
    namespace.options.kubeconfig = await namespace.kubeconfig();
    return namespace;
  }

  private constructor(name: string) {
    this.name = name;
  }

  /** One that is bound to a Secret is revoked with it. */
  async newToken(secret?: string): Promise<string> {
    const boundObjectRef = secret && { apiVersion: "v1", kind: "Secret", name: secret };
    const reply = await this.send("POST", "serviceaccounts/sandport/token", { spec: { boundObjectRef } });
    return z.object({ status: z.object({ token: z.string() }) }).parse(reply).status.token;
  }

  async file(text: string): Promise<string> {
    const path = join(CLUSTER_FOLDER, "state", `test-${randomBytes(6).toString("hex")}`);
    await writeFile(path, text, { mode: 0o700 });
    return path;
  }

  /** Gives the path of a new one. */
  kubeconfig({
    cluster = {},
    user = { token: this.token },
  }: {
    cluster?: object;
    user?: object;
  } = {}): Promise<string> {
    const server = `https://${API_SERVER.host}:${API_SERVER.port}`;
    const config = {
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: this.name } }],
      clusters: [{ name: "test", cluster: { server, "certificate-authority": CA_FILE, ...cluster } }],
      users: [{ name: "test", user }],
    };
    return this.file(JSON.stringify(config));
  }

  /** `path` starts with a resource, such as "pods/NAME". */
  send(method: string, path: string, body?: object): Promise<unknown> {
    const [, group = "api/v1"] = Object.entries(GROUPS).find(([resource]) => path.startsWith(resource)) ?? [];
    return admin(method, `${group}/namespaces/${this.name}/${path}`, body);
  }

  async read(path: string): Promise<ClusterObject> {
    return object.parse(await this.send("GET", path));
  }

  async list(path: string): Promise<ClusterObject[]> {
    return z.object({ items: z.array(object) }).parse(await this.send("GET", path)).items;
  }

  /** The names of the Jobs and pods, of one sandbox or of all. */
  async objects(id?: string): Promise<string[]> {
    const query = id ? `?labelSelector=sandport/v1-id=${id}` : "";
    const lists = await Promise.all(["jobs", "pods"].map((resource) => this.list(resource + query)));
    return lists.flat().map(({ metadata }) => metadata.name);
  }

  async emptied(id?: string): Promise<void> {
    await until("no Job or pod is left", async () => (await this.objects(id)).length === 0);
  }

  async egressOf(id: string): Promise<EgressRule> {
    const { labels = {} } = (await this.read(`pods/sandport-${id}`)).metadata;
    const denial = z.strictObject({
      podSelector: z.object({ matchLabels: z.record(z.string(), z.string()) }),
      policyTypes: z.tuple([z.literal("Ingress"), z.literal("Egress")]),
    });
    const selectors = (await this.list("networkpolicies")).map(
      ({ spec }) => denial.parse(spec).podSelector.matchLabels,
    );
    const selected = selectors.some((wanted) => Object.entries(wanted).every(([key, value]) => labels[key] === value));
    return selected ? "deny" : "allow";
  }
}
