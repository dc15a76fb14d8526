import { createHash } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
/** Under node_modules, so that what a bundle leaves out is found from it. */
const CACHE = join(ROOT, "node_modules/.cache/sandport-conformance");
const LEFT_OUT = [
  "@aws-sdk/*",
  "@kubernetes/client-node",
  "@smithy/*",
  "google-auth-library",
  "https-proxy-agent",
  "microsandbox",
  "msw",
  "tar",
  "ignore",
  "undici",
  "vitest",
  "ws",
];

/** Makes one plain JavaScript file of a module, which Node starts far sooner than it compiles the sources. */
export async function bundle(module: string, plugins: Plugin[] = []): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [module.startsWith("file:") ? fileURLToPath(module) : module],
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    target: "node20",
    external: LEFT_OUT,
    logLevel: "silent",
    plugins,
  });
  const text = outputFiles.map((file) => file.text).join("");
  const path = join(CACHE, `${createHash("sha256").update(text).digest("hex").slice(0, 16)}.mjs`);
  const draft = `${path}.${crypto.randomUUID()}`;
  await mkdir(CACHE, { recursive: true });
  await writeFile(draft, text);
  await rename(draft, path);
  return pathToFileURL(path).href;
}
