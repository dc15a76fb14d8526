// The little that we use of @kubernetes/client-node, which is the same in its versions 1 and 2.
import type { Agent } from "node:http";
import { accessError, type Credentials, firstLineOf } from "./cluster.ts";

export interface ClientNode {
  KubeConfig: new () => KubeConfig;
  loadYaml(text: string): unknown;
}

export interface KubeConfig {
  clusters: { name: string; server: string; caData?: string; proxyUrl?: string }[];
  contexts: { name: string; cluster: string; user?: string; namespace?: string }[];
  users: User[];
  currentContext: string | undefined;
  loadFromFile(path: string): void;
  /** Reads certificates, and runs the user's plugin. */
  applyToHTTPSOptions(options: AppliedOptions): Promise<void>;
}

export interface User {
  name: string;
  exec?: { apiVersion?: string; command: string; installHint?: string; env?: { name: string; value: string }[] | null };
}

export type AppliedOptions = Credentials["options"] & { headers?: Record<string, string>; agent?: Agent };

export async function loadClientNode(): Promise<ClientNode> {
  // Only inside `try` does webpack take a missing package for optional, and not fail the app's build.
  try {
    // As a plain string, so that the compiler does not read the types of every Kubernetes object.
    return await import("@kubernetes/client-node" as string);
  } catch (error) {
    const version = Number.parseInt(process.versions.node, 10) < 22 ? "@1" : "";
    const problem = `Reading a kubeconfig needs the package @kubernetes/client-node, which did not load (${firstLineOf(error)}).`;
    throw accessError("PROVIDER_UNAVAILABLE", `${problem} Install it: npm install @kubernetes/client-node${version}`);
  }
}
