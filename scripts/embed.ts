// Turns code that runs elsewhere (the guest, the agent) into string modules, so that a bundled app needs no files.
// A package lists them in its package.json: "embed": { "<name>": "<a .sh file, a .py or .pl file, or a .ts entry>" }.
// Each becomes the default export of the package's src/generated/<name>.ts.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import * as z from "zod/mini";

const manifest = z.object({ embed: z.optional(z.record(z.string(), z.string())) });
const packages = fileURLToPath(new URL("../packages", import.meta.url));

/** A checkout on Windows may have other line ends, which no shell reads. */
function linesOf(path: string): string[] {
  return readFileSync(path, "utf8").split(/\r?\n/);
}

/** A line such as `. ./part.sh` stands for that file. */
function shellLines(path: string): string[] {
  return linesOf(path).flatMap((line) => {
    const [, part] = /^\. (\.\/\S+\.sh)$/.exec(line) ?? [];
    return part ? shellLines(join(dirname(path), part)) : [line.trimStart()];
  });
}

/** Comments and indentation go, because this text crosses channels that charge by the byte. */
function shellText(path: string): string {
  const lines = shellLines(path).filter((line) => line !== "" && !line.startsWith("#"));
  return `${lines.join("\n")}\n`;
}

function textOf(path: string): string {
  if (path.endsWith(".sh")) return shellText(path);
  return path.endsWith(".ts") ? programText(path) : linesOf(path).join("\n");
}

function programText(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    write: false,
    minify: true,
    platform: "node",
    format: "cjs",
    target: "node20",
  });
  return outputFiles.map((file) => file.text).join("");
}

function writeIfChanged(path: string, content: string): void {
  if (existsSync(path) && readFileSync(path, "utf8") === content) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content);
  renameSync(`${path}.${process.pid}`, path);
}

// The core comes first, since other packages' programs may import it.
for (const name of new Set(["core", ...readdirSync(packages)])) {
  const folder = join(packages, name);
  const { embed = {} } = manifest.parse(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
  for (const [module, source] of Object.entries(embed)) {
    const text = textOf(join(folder, source));
    const content = `const text: string = ${JSON.stringify(text)};\nexport default text;\n`;
    writeIfChanged(join(folder, "src/generated", `${module}.ts`), content);
  }
}
