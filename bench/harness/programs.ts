import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build, type Plugin } from "esbuild";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export const builtEntry = (name: string): string => here(`../../dist/${name}.js`);

const useBuiltPackage: Plugin = {
  name: "use-built-package",
  setup(context) {
    context.onResolve({ filter: /^sandport(\/|$)/ }, ({ path }) => ({
      path: builtEntry(path.split("/")[1] ?? "index"),
      external: true,
    }));
  },
};

/** Compiles one of programs/, to be run in new processes on the built package. It gets its input as JSON. */
export async function program(name: string): Promise<(input: unknown) => Promise<string>> {
  const outfile = here(`../node_modules/.cache/${name}.mjs`);
  await build({
    entryPoints: [here(`../programs/${name}.ts`)],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    plugins: [useBuiltPackage],
  });
  return async (input) => (await promisify(execFile)(process.execPath, [outfile, JSON.stringify(input)])).stdout;
}
