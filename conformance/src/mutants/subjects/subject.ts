import { messageOf } from "@sandport/core/internal";
import { smallDiskCases } from "../../cases/disk.ts";
import { emulatorCases } from "../../cases/emulated.ts";
import { cases } from "../../cases/index.ts";
import type { Backend } from "../../suite/backend.ts";
import type { Case } from "../../suite/case.ts";
import { Column } from "../../suite/column.ts";
import { runCase } from "../../suite/register.ts";
import type { Subject } from "../mutant.ts";

export function failuresOn(open: () => Promise<Backend>, own: readonly Case[] = []): Subject["failureOf"] {
  return async (caseName) => {
    const one = [...cases, ...emulatorCases, ...smallDiskCases, ...own].find(({ id, title }) =>
      `${id} ${title}`.startsWith(caseName),
    );
    if (!one) throw new Error(`No case is named "${caseName}".`);
    const column = new Column(await open());
    try {
      return await runCase(column, one).then(() => undefined, messageOf);
    } finally {
      await column.close();
    }
  };
}
