// What a live run has made, written as it goes, so that another process can clean up however the run ends.
import { appendFileSync, readFileSync } from "node:fs";
import * as z from "zod/mini";
import type { Made } from "../../suite/column.ts";

const entry = z.object({
  column: z.string(),
  kind: z.enum(["creating", "answered", "sandbox", "snapshot"]),
  value: z.string(),
});

export function record(ledger: string, column: string, made: Made): void {
  appendFileSync(ledger, `${JSON.stringify({ column, ...made })}\n`);
}

export function recorded(ledger: string, column: string, kind: Made["kind"]): string[] {
  const lines = readFileSync(ledger, "utf8").split("\n").slice(0, -1);
  const entries = lines.map((line) => entry.parse(JSON.parse(line)));
  return [...new Set(entries.filter((one) => one.column === column && one.kind === kind).map(({ value }) => value))];
}
