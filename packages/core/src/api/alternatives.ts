// Words for error messages, and the one place where the core mentions providers. No behaviour depends on them.
import type { Capability, Isolation } from "./capability.ts";

export const insteadOf: Readonly<Record<Capability, string>> = {
  image: "Use local:docker, or choose the image where the provider is set up",
  resources: "Use local:docker or gcp:shell, or leave out cpus and memoryMb",
  egress: "Use local:docker, or set the network where the provider is set up",
  egressDomains: 'Use a local provider, or open or close the whole network with egress: "allow" or "deny"',
  ports: "Use fetch() or forward(), which need no declared port, or a local provider",
  mounts: "Copy the files in with files.upload",
  pause: "Use local:docker, or leave the sandbox running",
  snapshots: "Carry the files over with files.download and files.upload",
  list: "Keep each sandbox's ref, or give it a name",
  endWithProcess: "Give it a short ttlMs, and dispose of it with `await using`",
  extend: "Give it a longer ttlMs, or move the work to a new sandbox with create({ from: sandbox })",
  labels: "Give the sandbox a name or the provider a scope, or keep the labels beside its ref",
  secrets: "Use a local provider, or pass a short-lived token in the env of the one command that needs it",
};

export const providerWith: Readonly<Record<Isolation, string>> = {
  namespaces: "local:namespaces",
  container: "local:docker",
  gvisor: "local:gvisor",
  microvm: "local:microsandbox",
};
