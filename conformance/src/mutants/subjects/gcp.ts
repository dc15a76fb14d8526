import { openEmulated } from "../../targets/gcp/backend.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(async () => {
  const backend = await openEmulated("plain-agent");
  backend.cloud.switches.pageSize = 10;
  return backend;
});
