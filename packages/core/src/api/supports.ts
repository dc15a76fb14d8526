import { insteadOf } from "./alternatives.ts";
import type { Capability } from "./capability.ts";
import { invalidInput, unsupported } from "./parse-input.ts";
import type { Sandbox } from "./sandbox.ts";
import type { CapabilitiesOf, SandboxProvider } from "./sandbox-provider.ts";

export type CapabilityFlags = Readonly<Record<Capability, boolean>>;
type Reasons = { readonly [K in Capability]?: string | undefined };

/** Where a sandbox keeps its provider's flags. A registered symbol, so that it holds across copies of the package. */
export const capabilitiesKey: unique symbol = Symbol.for("sandport.capabilities");

const allCapabilities = Object.keys(insteadOf) as Capability[];

export function capabilityFlags(claimed: readonly Capability[]): CapabilityFlags {
  const flags = Object.fromEntries(allCapabilities.map((capability) => [capability, claimed.includes(capability)]));
  return Object.freeze(flags as CapabilityFlags);
}

/** Whether a provider or a sandbox has all of these capabilities. It narrows the type to match. */
export function supports<P extends SandboxProvider, K extends Capability>(
  provider: P,
  ...capabilities: [K, ...K[]]
): provider is SandboxProvider<CapabilitiesOf<P> | K> & P;
export function supports<K extends Capability>(sandbox: Sandbox, ...capabilities: [K, ...K[]]): sandbox is Sandbox<K>;
export function supports(subject: object, ...capabilities: Capability[]): boolean {
  const holder = subject as { capabilities?: CapabilityFlags; [capabilitiesKey]?: CapabilityFlags } | undefined;
  const flags = holder?.[capabilitiesKey] ?? holder?.capabilities;
  if (!flags) throw invalidInput("supports takes a provider or a sandbox. If this is a promise of one, await it.");
  return capabilities.every((capability) => flags[capability] === true);
}

/** `feature` is the option or method as the caller wrote it. */
export function requireCapability(
  provider: { name: string; capabilities: CapabilityFlags; whyLacking?: Reasons | undefined },
  capability: Capability,
  feature: string,
): void {
  if (provider.capabilities[capability]) return;
  const advice = provider.whyLacking?.[capability] ?? `${insteadOf[capability]}.`;
  throw unsupported(`${feature} needs the "${capability}" capability, which ${provider.name} lacks. ${advice}`);
}
