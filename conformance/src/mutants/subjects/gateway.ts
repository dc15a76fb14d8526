import { gatewayCases } from "../../targets/gateway/cases.ts";
import { openNamespaces } from "../../targets/namespaces.ts";
import { failuresOn } from "./subject.ts";

export const failureOf = failuresOn(openNamespaces, gatewayCases);
