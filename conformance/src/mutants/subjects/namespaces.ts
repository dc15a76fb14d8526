import { openNamespaces } from "../../targets/namespaces.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(() => openNamespaces());
