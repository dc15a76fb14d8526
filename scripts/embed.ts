// Turns code that runs elsewhere (the guest, the agent) into string modules, so that a bundled app needs no files.
// A package lists them in its package.json: "embed": { "<name>": "<folder of .sh files, a .sh file or a .ts entry>" }.
// Each becomes the default export of the package's src/generated/<name>.ts.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import * as z from "zod/mini";

const manifest = z.object({ embed: z.optional(z.record(z.string(), z.string())) });
const packages = fileURLToPath(new URL("../packages", import.meta.url));

/** In the order of their names, those in subfolders first. */
function shellFiles(path: string): string[] {
  if (path.endsWith(".sh")) return [path];
  const entries = readdirSync(path, { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const scripts = entries.map(({ name }) => name).filter((name) => name.endsWith(".sh"));
  return [...folders.sort(), ...scripts.sort()].flatMap((name) => shellFiles(join(path, name)));
}

/** Comments and indentation go, because this text crosses channels that charge by the byte. */
function shellText(path: string): string {
  const lines = shellFiles(path)
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .map((line) => line.trimStart());
  return `${lines.filter((line) => line !== "" && !line.startsWith("#")).join("\n")}\n`;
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
    const text = source.endsWith(".ts") ? programText(join(folder, source)) : shellText(join(folder, source));
    const content = `const text: string = ${JSON.stringify(text)};\nexport default text;\n`;
    writeIfChanged(join(folder, "src/generated", `${module}.ts`), content);
  }
}
