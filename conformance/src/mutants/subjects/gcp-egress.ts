import { gcpEgress } from "../../targets/egress-rules.ts";
import { openEmulated } from "../../targets/gcp/backend.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(async () => {
  const backend = await openEmulated("shell");
  return { ...backend, egressOf: async (id) => gcpEgress(backend.cloud, id) };
});
