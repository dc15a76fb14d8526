import type { Mutant } from "./mutant.ts";

export const filesMutants: readonly Mutant[] = [
  {
    fault: "joins the pages of a file that changed",
    file: "core/src/guest/files/read-file.ts",
    from: "if (isDue && !(await isIntact())) throw changed();",
    to: "",
    caughtBy: "R10 a file that is rewritten",
    symptom: /Expected CONFLICT/,
  },
  {
    fault: "downloads a set-user-id bit",
    file: "core/src/files/checked-entries.ts",
    from: "& 0o777;",
    to: "& 0o7777;",
    caughtBy: "F6 no pipe",
    symptom: /4755/,
  },
  {
    fault: "downloads through a link",
    file: "core/src/files/host-file.ts",
    from: "renameSync(hostName(draft), hostName(path));",
    to: 'process.getBuiltinModule("node:fs").copyFileSync(draft, path);',
    caughtBy: "F6 a link that was in the target",
    symptom: /\[ 'new' \]/,
  },
  {
    fault: "downloads a name with .. in it",
    file: "core/src/files/checked-entries.ts",
    from: 'names.includes("..")',
    to: "false",
    caughtBy: "F6 a forged archive with names with ..",
    symptom: /deeply equal/,
  },
  {
    fault: "extracts into a folder that is a link",
    file: "core/src/files/checked-entries.ts",
    from: "else if (entry.linkpath !== undefined) links.add(path);",
    to: "",
    caughtBy: "E4 an archive with a symlink",
    symptom: /INVALID_INPUT/,
  },
];
