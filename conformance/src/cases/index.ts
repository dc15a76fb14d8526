import type { Case } from "../suite/case.ts";
import { commandCases } from "./commands.ts";
import { containmentCases } from "./containment.ts";
import { deliveryCases } from "./delivery.ts";
import { environmentCases } from "./environment.ts";
import { fileCases } from "./files.ts";
import { folderCases } from "./folders.ts";
import { jobCases } from "./jobs.ts";
import { outputCases } from "./output.ts";
import { retryCases } from "./retries.ts";

/** The cases for every provider. Those that mostly wait come first, so that others can run meanwhile. */
export const cases: readonly Case[] = [
  ...containmentCases,
  ...outputCases,
  ...commandCases,
  ...environmentCases,
  ...deliveryCases,
  ...retryCases,
  ...jobCases,
  ...fileCases,
  ...folderCases,
];

/** Those that break the wire below the driver, and so need an emulator. */
export const emulatorCases: readonly Case[] = [];
