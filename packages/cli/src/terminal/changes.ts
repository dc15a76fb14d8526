import { printable, table } from "./format.ts";

/** What `gc` or `provision` did to one resource, or would do. */
export interface Change {
  readonly action: "create" | "update" | "delete" | "keep";
  /** Such as "sandbox", "template" or "Role". */
  readonly kind: string;
  readonly name: string;
  readonly reason?: string | undefined;
}

const DONE = { create: "created", update: "updated", delete: "deleted", keep: "kept" };

export function changeTable(changes: readonly Change[], dryRun = false): string {
  if (changes.length === 0) return "Nothing to do.";
  return table(
    changes.map(({ action, kind, name, reason = "" }) => [
      dryRun ? `would ${action}` : DONE[action],
      kind,
      printable(name),
      printable(reason),
    ]),
  );
}
