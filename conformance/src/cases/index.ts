import type { Case } from "../suite/case.ts";
import { abandonmentCases } from "./abandonment.ts";
import { cellCases } from "./cells.ts";
import { changingFileCases } from "./changing-files.ts";
import { commandCases } from "./commands.ts";
import { containmentCases } from "./containment.ts";
import { creationCases, lifetimeCases } from "./creation.ts";
import { deliveryCases } from "./delivery.ts";
import { diskCases } from "./disk.ts";
import { endingCases } from "./endings.ts";
import { environmentCases } from "./environment.ts";
import { everydayCases } from "./everyday.ts";
import { fileCases } from "./files.ts";
import { folderCases } from "./folders.ts";
import { housekeepingCases } from "./housekeeping.ts";
import { jobCases } from "./jobs.ts";
import { lastingCases } from "./lasting.ts";
import { limitCases } from "./limits.ts";
import { lookupCases } from "./lookup.ts";
import { messageCases } from "./messages.ts";
import { movingCases } from "./moving.ts";
import { nameCases } from "./names.ts";
import { outputCases } from "./output.ts";
import { ownershipCases } from "./ownership.ts";
import { releaseCases } from "./releases.ts";
import { retryCases } from "./retries.ts";
import { secretCases } from "./secrets.ts";
import { serviceCases } from "./services.ts";
import { terminalCases } from "./terminals.ts";
import { tracingCases } from "./tracing.ts";
import { tunnelCases } from "./tunnels.ts";
import { validationCases } from "./validation.ts";
import { waitingCases } from "./waiting.ts";

/** The cases for every provider. Those that mostly wait come first, so that others can run meanwhile. */
export const cases: readonly Case[] = [
  ...lifetimeCases,
  ...lastingCases,
  ...containmentCases,
  ...abandonmentCases,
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
  ...secretCases,
  ...serviceCases,
  ...ownershipCases,
  ...nameCases,
  ...movingCases,
  ...messageCases,
  ...housekeepingCases,
  ...diskCases,
  ...everydayCases,
  ...changingFileCases,
  ...releaseCases,
  ...tracingCases,
  ...terminalCases,
  ...cellCases,
  ...tunnelCases,
];
