import type { Case } from "../suite/case.ts";
import { commandCases } from "./commands.ts";
import { containmentCases } from "./containment.ts";
import { creationCases, lifetimeCases } from "./creation.ts";
import { deliveryCases } from "./delivery.ts";
import { endingCases } from "./endings.ts";
import { environmentCases } from "./environment.ts";
import { fileCases } from "./files.ts";
import { folderCases } from "./folders.ts";
import { jobCases } from "./jobs.ts";
import { limitCases } from "./limits.ts";
import { lookupCases } from "./lookup.ts";
import { outputCases } from "./output.ts";
import { ownershipCases } from "./ownership.ts";
import { retryCases } from "./retries.ts";
import { serviceCases } from "./services.ts";
import { validationCases } from "./validation.ts";
import { waitingCases } from "./waiting.ts";

/** The cases for every provider. Those that mostly wait come first, so that others can run meanwhile. */
export const cases: readonly Case[] = [
  ...lifetimeCases,
  ...containmentCases,
  ...outputCases,
  ...commandCases,
  ...environmentCases,
  ...deliveryCases,
  ...retryCases,
  ...jobCases,
  ...fileCases,
  ...folderCases,
  ...waitingCases,
  ...validationCases,
  ...creationCases,
  ...lookupCases,
  ...endingCases,
  ...limitCases,
  ...serviceCases,
  ...ownershipCases,
];
