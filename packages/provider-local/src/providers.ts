// Each runtime's driver, with ownership laid over it.
import type { Capability, ProviderOptions, SandboxProvider } from "@sandport/core";
import { type Driver, type DriverContext, defineProvider } from "@sandport/core/driver";
import type { DockerRuntime } from "./docker/containers.ts";
import { dockerDriver } from "./docker/driver.ts";
import type { EngineAddress } from "./docker/engine/address.ts";
import { findEngine } from "./docker/engine/find-engine.ts";
import { withTimer } from "./lifetime/with-timer.ts";
import { type MicrosandboxSettings, microsandboxDriver } from "./microsandbox/driver.ts";
import { resolveStore } from "./microsandbox/store.ts";
import { type NamespacesOptions, namespacesDriver } from "./namespaces/driver.ts";
import { type OwnershipSettings, withOwnership } from "./ownership/with-ownership.ts";

/** `local()` narrows it to what each runtime has. */
type LocalProvider = SandboxProvider<Capability>;

export function namespacesProvider(settings: NamespacesOptions, options: ProviderOptions): LocalProvider {
  const placement = async () => ({ runtime: "namespaces" as const });
  return owned(({ scope }) => namespacesDriver(settings, scope), { home: settings.home, placement }, options);
}

export function dockerProvider(
  settings: { runtime: DockerRuntime; home: string; host?: string | undefined; image?: string | undefined },
  options: ProviderOptions,
): LocalProvider {
  const { runtime, home, host, image } = settings;
  // The first engine found is kept: a later change of context must not hide this provider's sandboxes.
  let engine: EngineAddress | undefined;
  async function address(): Promise<EngineAddress> {
    const found = engine ?? (await findEngine(host));
    engine ??= found;
    return engine;
  }
  const placement = async () => ({ runtime, engine: await address() });
  const createDriver = (context: DriverContext): Driver =>
    withTimer(dockerDriver({ runtime, image, address }, context), placement, context);
  return owned(createDriver, { home, placement }, options);
}

export function microsandboxProvider(
  settings: MicrosandboxSettings & { home: string },
  options: ProviderOptions,
): LocalProvider {
  const store = resolveStore();
  const placement = async () => ({ runtime: "microsandbox" as const, moduleUrl: settings.moduleUrl(), store });
  const createDriver = (context: DriverContext): Driver =>
    withTimer(microsandboxDriver(settings, context), placement, context);
  return owned(createDriver, { home: settings.home, placement }, options);
}

function owned(
  createDriver: (context: DriverContext) => Driver,
  ownership: OwnershipSettings,
  options: ProviderOptions,
): LocalProvider {
  return defineProvider((context) => withOwnership(createDriver(context), ownership, context), options);
}
