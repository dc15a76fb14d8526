import { openSmallDisks } from "../../targets/guest.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(openSmallDisks);
