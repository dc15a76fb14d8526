import { readdirSync } from "node:fs";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };
import { builtinRequire } from "./scripts/build/builtin-require.ts";
import { commonjsTypes } from "./scripts/build/commonjs-types.ts";
import { notices } from "./scripts/build/notices.ts";
import { peerChecks } from "./scripts/build/peer-checks.ts";

/** Small, and needed by every call: bundled, they load faster. Every other library stays outside dist. */
const BUNDLED = ["zod", "p-retry", "is-network-error"];
const EXTERNAL = Object.keys({ ...manifest.dependencies, ...manifest.peerDependenciesMeta });
/** The watchdog is one string, with a copy of its own. */
const IN_WATCHDOG = ["undici"];
/** So is a gateway, which has the library for certificates and all that it brings. */
const IN_GATEWAY = [
  ...readdirSync(new URL("node_modules/@peculiar", import.meta.url)).map((name) => `@peculiar/${name}`),
  ...["asn1js", "reflect-metadata", "tslib", "tsyringe"],
];

const ENTRIES = { "*": "entries/**/*.ts", "check-peers": "packages/adapters/src/check-peers.ts" };

/** Each file costs a new process time, so what the core always needs is one. What it imports on first use stays apart. */
const codeSplitting: Rolldown.CodeSplittingOptions = {
  groups: [
    {
      name: "core",
      test: /(packages[\\/]core[\\/]src|node_modules[\\/]zod)[\\/].*(?<!\.d\.[cm]?ts)$/,
      tags: ["$initial"],
    },
  ],
};

const shared: UserConfig = {
  platform: "node",
  target: "node20.19",
  tsconfig: "tsconfig.build.json",
  fixedExtension: false,
  deps: { onlyBundle: BUNDLED, neverBundle: EXTERNAL.map((name) => new RegExp(`^${name}(/|$)`)) },
  checks: { legacyCjs: false, pluginTimings: false },
  report: false,
};

export default defineConfig([
  {
    ...shared,
    entry: { ...ENTRIES, bin: "packages/cli/src/bin.ts" },
    format: "esm",
    dts: { eager: true },
    outputOptions: { codeSplitting },
    plugins: [
      builtinRequire(EXTERNAL),
      commonjsTypes(),
      peerChecks(),
      notices([...BUNDLED, ...IN_WATCHDOG, ...IN_GATEWAY]),
    ],
  },
  {
    ...shared,
    entry: ENTRIES,
    format: "cjs",
    dts: false,
    // Those who need this build, such as Jest, cannot always use import().
    outputOptions: { codeSplitting, dynamicImportInCjs: false },
  },
]);
