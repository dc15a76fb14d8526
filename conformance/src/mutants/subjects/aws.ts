import { openEmulated } from "../../targets/aws/backend.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(() => openEmulated("code-interpreter"));
