// Words for error messages, and the one place where the core mentions providers. No behaviour depends on them.
import type { Capability, Isolation } from "./capability.ts";

export const insteadOf: Readonly<Record<Capability, string>> = {
  image: "Use local:docker, or choose the image where the provider is set up",
  resources: "Use local:docker, or leave out cpus and memoryMb",
  egress: "Use local:docker, or set the network where the provider is set up",
  egressDomains: 'Use local:microsandbox, or egress: "deny" or "allow"',
  ports: "Use a local provider, or reach the server with a command inside the sandbox",
  mounts: "Copy the files in with files.upload",
  pause: "Use local:docker, or leave the sandbox running",
  snapshots: "Carry the files over with files.download and files.upload",
  list: "Keep each sandbox's ref, or give it a name",
  endWithProcess: "Give it a short ttlMs, and dispose of it with `await using`",
};

export const providerWith: Readonly<Record<Isolation, string>> = {
  namespaces: "local:namespaces",
  container: "local:docker",
  gvisor: "local:gvisor",
  microvm: "local:microsandbox",
};
