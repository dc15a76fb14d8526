import type { Rolldown } from "tsdown";

// When esbuild bundles an app as ESM, it gives CommonJS libraries a `require` that throws unless a global one exists.
// Only that stand-in lacks `resolve`, so this does nothing under Node itself or in a CommonJS bundle.
const PRELUDE = `// Lets CommonJS libraries reach Node's built-in modules in an app that esbuild has bundled as ESM.
if (typeof require === "function" && !Reflect.get(require, "resolve")) globalThis.require ??= (id) => {
	const builtin = process.getBuiltinModule(id);
	if (builtin) return builtin;
	throw Object.assign(new Error(\`Cannot find module '\${id}'\`), { code: "MODULE_NOT_FOUND" });
};
`;

/** Spares users the `createRequire` banner, in each chunk that loads one of these libraries. */
export function builtinRequire(libraries: readonly string[]): Rolldown.Plugin {
  return {
    name: "builtin-require",
    renderChunk(code, { fileName }) {
      const loadsOne = libraries.some((name) => new RegExp(`(import\\(|from )"${name}["/]`).test(code));
      if (!fileName.endsWith(".js") || !loadsOne) return null;
      // A shebang has to stay first.
      return code.replace(/^(#!.*\n)?/, (shebang) => shebang + PRELUDE);
    },
  };
}
