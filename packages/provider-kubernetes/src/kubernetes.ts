import type { SandboxProvider } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { ApiServer } from "./api/api-server.ts";
import { kubernetesDriver } from "./driver.ts";
import { type KubernetesOptions, parseOptions } from "./options.ts";

/**
 * Sandboxes as pods of a Kubernetes cluster, which needs nothing installed. Reading a kubeconfig needs the package
 * `@kubernetes/client-node`; a pod's own service account does not.
 *
 * @example
 * import { kubernetes } from "sandport/kubernetes";
 *
 * await using box = await kubernetes({ namespace: "sandport" }).create({ image: "python:3.13-slim" });
 */
export function kubernetes(
  options: KubernetesOptions = {},
): SandboxProvider<"image" | "resources" | "egress" | "list" | "labels" | "extend"> {
  const { cluster, pods, common } = parseOptions(options);
  return defineProvider((context) => kubernetesDriver(new ApiServer(cluster), pods, context), common);
}
