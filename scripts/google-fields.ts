// Rewrites the field names against which the Google Cloud emulator is tested. They come from `googleapis`, which at
// 242 MB is too heavy to depend on. Usage: npx tsx scripts/google-fields.ts [version]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extract } from "tar";

const source = `googleapis@${process.argv[2] ?? "190.0.0"}`;
const declarations = "package/build/src/apis/aiplatform/v1.d.ts";
const wanted =
  /^(?:(?:List|Execute)?SandboxEnvironment|ListReasoningEngines|(?:ReasoningEngine|Chunk|Operation|Status)$)/;
const shorten = (type: string): string => type.replace(/^Schema\$Google(?:CloudAiplatformV1|Longrunning|Rpc)/, "");

function download(): string {
  const cwd = mkdtempSync(join(tmpdir(), "googleapis-"));
  try {
    const archive = execFileSync("npm", ["pack", "--silent", source], { cwd, encoding: "utf8" }).trim();
    extract({ file: join(cwd, archive), cwd, sync: true }, [declarations]);
    return readFileSync(join(cwd, declarations), "utf8");
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const types: Record<string, Record<string, string>> = {};
for (const [, name = "", body = ""] of download().matchAll(/^ {4}export interface (\S+) \{$(.*?)^ {4}\}/gms)) {
  if (!wanted.test(shorten(name))) continue;
  const fields = [...body.matchAll(/^ {8}(\w+)\?: ([\w$]+|\{)/gm)];
  types[shorten(name)] = Object.fromEntries(
    fields.map(([, field, type = ""]) => [field, type === "{" ? "map" : shorten(type)]),
  );
}
const target = new URL("../packages/emulators/src/gcp/google-fields.json", import.meta.url);
writeFileSync(target, `${JSON.stringify({ source, types }, null, 2)}\n`);
