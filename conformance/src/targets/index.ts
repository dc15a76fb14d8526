import type { Target } from "../runner/target.ts";
import { namespacesTargets } from "./namespaces.ts";

/** Each family's columns, by the name of the test file that registers them. */
export const families: Readonly<Record<string, readonly Target[]>> = {
  namespaces: namespacesTargets,
};
