import { dockerTargets } from "../../targets/docker.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(async () => dockerTargets[0]?.open() ?? Promise.reject(new Error("No column.")));
