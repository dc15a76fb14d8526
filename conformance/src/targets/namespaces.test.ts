import { registerColumns } from "../runner/columns.ts";
import { namespacesTargets } from "./namespaces.ts";

await registerColumns(namespacesTargets);
