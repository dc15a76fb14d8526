import { openPrebuilt, type Prebuilt } from "../../targets/microsandbox/prebuilt.ts";
import type { Subject } from "../mutant.ts";
import { failuresOn } from "./subject.ts";

export function over(settings: Prebuilt): Subject {
  return { failureOf: failuresOn(() => openPrebuilt(settings)) };
}
