export { type LocalOptions, local } from "./local.ts";
export { namespacesWarnings } from "./namespaces/availability.ts";
// For this repository's other packages. The published entry has only the two names above.
export { runtimeProblem } from "./runtime-problem.ts";
