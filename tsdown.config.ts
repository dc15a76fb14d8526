import { defineConfig, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };
import { builtinRequire } from "./scripts/build/builtin-require.ts";
import { commonjsTypes } from "./scripts/build/commonjs-types.ts";
import { notices } from "./scripts/build/notices.ts";

/** Small, and needed by every call: bundled, they load faster. Every other library stays outside dist. */
const BUNDLED = ["zod", "p-retry", "is-network-error"];
const EXTERNAL = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
/** The watchdog is one string, with a copy of its own. */
const IN_WATCHDOG = ["undici"];

const shared: UserConfig = {
  platform: "node",
  target: "node20.19",
  tsconfig: "tsconfig.build.json",
  fixedExtension: false,
  deps: { onlyBundle: BUNDLED },
  checks: { legacyCjs: false, pluginTimings: false },
  report: false,
};

export default defineConfig([
  {
    ...shared,
    entry: { "*": "entries/**/*.ts", bin: "packages/cli/src/bin.ts" },
    format: "esm",
    dts: { eager: true },
    plugins: [builtinRequire(EXTERNAL), commonjsTypes(), notices([...BUNDLED, ...IN_WATCHDOG])],
  },
  {
    ...shared,
    entry: { "*": "entries/**/*.ts" },
    format: "cjs",
    dts: false,
    // Those who need this build, such as Jest, cannot always use import().
    outputOptions: { dynamicImportInCjs: false },
  },
]);
