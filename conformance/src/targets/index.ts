import type { Target } from "../runner/target.ts";
import { awsTargets } from "./aws.ts";
import { dockerTargets } from "./docker.ts";
import { gcpTargets } from "./gcp.ts";
import { guestTargets } from "./guest.ts";
import { kubernetesTargets } from "./kubernetes.ts";
import { microsandboxTargets } from "./microsandbox.ts";
import { namespacesTargets } from "./namespaces.ts";

/** Each family's columns, by the name of the test file that registers them. */
export const families: Readonly<Record<string, readonly Target[]>> = {
  namespaces: namespacesTargets,
  guest: guestTargets,
  docker: dockerTargets,
  microsandbox: microsandboxTargets,
  gcp: gcpTargets,
  aws: awsTargets,
  kubernetes: kubernetesTargets,
};
