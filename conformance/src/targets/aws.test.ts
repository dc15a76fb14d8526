import { registerColumns } from "../runner/columns.ts";
import { awsTargets } from "./aws.ts";

await registerColumns(awsTargets);
