import { registerColumns } from "../runner/columns.ts";
import { microsandboxTargets } from "./microsandbox.ts";

await registerColumns(microsandboxTargets);
