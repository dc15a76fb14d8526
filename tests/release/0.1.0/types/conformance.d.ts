import { D as ProviderOptions } from "./sandbox-Bso2xHqF.js";
import { n as SandboxProvider } from "./sandbox-provider-DoM6EhLF.js";

//#region conformance/src/index.d.ts
interface ConformanceOptions<Options> {
  /** The module that exports the factory, under the factory's own name. Cases import it in other processes. */
  module: URL | string;
  /** Your factory's own options. They must survive JSON. The suite adds `scope`, `budgets` and the like. */
  options?: Options | undefined;
  /** For those other processes, such as `NODE_OPTIONS: "--import tsx"` where the module is TypeScript. */
  env?: Record<string, string> | undefined;
  /** Lines ("D3") and groups ("K") of the contract. Default: all. */
  only?: readonly string[] | undefined;
}
/** Registers the whole suite with vitest, for a factory that passes its ProviderOptions on to `defineProvider`. */
declare function conformance<Options extends ProviderOptions>(factory: (options: Options) => SandboxProvider, settings: ConformanceOptions<Options>): void;
//#endregion
export { ConformanceOptions, conformance };