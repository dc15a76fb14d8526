import { readFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { accessError, type Cluster } from "./cluster.ts";

const FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Undefined outside a pod. */
export async function clusterOfOwnPod(): Promise<Cluster | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port) return undefined;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: (await read("namespace")).trim(),
    credentials: async () => ({ options: { ca: await read("ca.crt") }, tokenFile: `${FOLDER}/token` }),
  };
}

function read(name: string): Promise<string> {
  return readFile(`${FOLDER}/${name}`, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    const remedy = "Give the pod a serviceAccountName and automountServiceAccountToken: true, or set KUBECONFIG.";
    throw accessError("ACCESS_DENIED", `This pod has no service account in ${FOLDER} (${code}). ${remedy}`);
  });
}
