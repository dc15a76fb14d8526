import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { ClusterChoice } from "../options.ts";
import { accessError, type Cluster } from "./cluster.ts";
import { clusterFromKubeconfig } from "./kubeconfig.ts";
import { clusterOfOwnPod } from "./service-account.ts";

/** Looks where kubectl does. A source that is named but unusable is an error, so that no other cluster stands in. */
export async function findCluster({ kubeconfig, context }: ClusterChoice): Promise<Cluster> {
  const named = kubeconfig ? [kubeconfig] : (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const usual = join(homedir(), ".kube", "config");
  const files = (named.length > 0 ? named : [usual]).filter((file) => existsSync(file));
  if (files.length > 0) return clusterFromKubeconfig(files, context);
  if (named.length > 0) {
    const source = kubeconfig ? "options.kubeconfig" : "KUBECONFIG";
    throw accessError("PROVIDER_UNAVAILABLE", `There is no file at ${named.join(" or ")}, which ${source} names.`);
  }
  const own = context === undefined ? await clusterOfOwnPod() : undefined;
  if (own) return own;
  const message = `No Kubernetes cluster is set up: there is no ${usual}. Set KUBECONFIG or options.kubeconfig.`;
  throw accessError("PROVIDER_UNAVAILABLE", message);
}
