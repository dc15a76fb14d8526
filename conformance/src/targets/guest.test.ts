import { registerColumns } from "../runner/columns.ts";
import { guestTargets } from "./guest.ts";

await registerColumns(guestTargets);
