import { registerColumns } from "../runner/columns.ts";
import { kubernetesTargets } from "./kubernetes.ts";

await registerColumns(kubernetesTargets);
