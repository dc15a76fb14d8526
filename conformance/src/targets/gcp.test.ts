import { registerColumns } from "../runner/columns.ts";
import { gcpTargets } from "./gcp.ts";

await registerColumns(gcpTargets);
