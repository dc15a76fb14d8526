export { manifestsFor, type ProvisionOptions } from "./manifests.ts";
export { type ProvisionChange, provisionKubernetes } from "./provision.ts";
