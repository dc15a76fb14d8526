import type { Rolldown } from "tsdown";

/** Gives each declaration file a CommonJS twin. The types are the same, so TypeScript need not run twice. */
export function commonjsTypes(): Rolldown.Plugin {
  return {
    name: "commonjs-types",
    generateBundle(_, bundle) {
      for (const [fileName, output] of Object.entries(bundle)) {
        if (output.type !== "chunk" || !fileName.endsWith(".d.ts")) continue;
        const source = output.code.replaceAll(/("\.\.?\/[^"]+)\.js"/g, '$1.cjs"');
        this.emitFile({ type: "asset", fileName: fileName.replace(/\.d\.ts$/, ".d.cts"), source });
      }
    },
  };
}
