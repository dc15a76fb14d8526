import type { Capability, ProviderOptions, Sandbox, SandboxProvider } from "@sandport/core";
import type { Emulator } from "@sandport/emulators";

/** Cases see every method; `needs` keeps them from those that the provider lacks. */
export type AnyProvider = SandboxProvider<Capability>;
export type AnySandbox = Sandbox<Capability>;

/** What the cases run against. */
export interface Backend {
  /** Called many times. The provider must come from `defineProvider`, with these options passed on. */
  provider(options: ProviderOptions): SandboxProvider;
  readonly child: ChildRecipe;
  readonly emulator?: EmulatorControls | undefined;
  /** What this backend only pretends to enforce. The cases then check what its driver was sent, and say so. */
  readonly unenforced?: readonly ("resources" | "egress" | "mounts")[] | undefined;
  /** The egress rule that the backend itself holds for a sandbox, where the cases cannot try it with traffic. */
  egressOf?(id: string): Promise<EgressRule>;
  close?(): Promise<void>;
}

export type EgressRule = "deny" | "allow" | { readonly domains: readonly string[] };

/** Another process gets the same provider from `(await import(module))[export]({ ...options, ...providerOptions })`. */
export interface ChildRecipe {
  readonly module: string;
  readonly export: string;
  /** Must survive JSON. */
  readonly options?: object | undefined;
  /** Laid over this process's environment. */
  readonly env?: Readonly<Record<string, string>> | undefined;
}

export type EmulatorControls = Pick<
  Emulator<unknown>,
  "requests" | "inject" | "clearFaults" | "sandboxIds" | "replace"
>;
