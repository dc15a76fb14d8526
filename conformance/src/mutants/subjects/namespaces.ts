import { openNamespaces } from "../../targets/namespaces.ts";
import { seccompCases } from "../../targets/namespaces-cases.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(() => openNamespaces(), seccompCases);
