import { registerColumns } from "../runner/columns.ts";
import { dockerTargets } from "./docker.ts";

await registerColumns(dockerTargets);
