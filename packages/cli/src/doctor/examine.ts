import { providerNames, warningsFor } from "@sandport/auto/settings";
import { type Isolation, SandboxError, type SandboxProvider, supports } from "@sandport/core";
import { describeError } from "../failure.ts";
import type { Invocation } from "../invocation.ts";
import { createTemporary, discard } from "../sandboxes/set-up.ts";

/** Long enough for a slow sign-in, and short enough that a blocked network does not look like a hang. */
const CHECK_MS = 20_000;
const TRIAL_LIFETIME_MS = 5 * 60_000;

export interface Finding {
  provider: string;
  /** Whether commands use this provider, given the same flags and variables. */
  selected: boolean;
  status: "ready" | "unchecked" | "unavailable";
  problem?: string;
  isolation?: Isolation;
  capabilities?: string[];
  /** Protections that it goes without on this machine. */
  warnings?: string[];
}

/** Every provider, or only the one that `--provider` names. */
export async function examineProviders(cli: Invocation, trial: boolean): Promise<Finding[]> {
  const chosen = cli.providerFlag ?? (process.env.SANDPORT_PROVIDER || "local");
  const selected = await cli.provider().then(
    ({ name }) => name,
    () => chosen,
  );
  const names = cli.providerFlag === undefined ? new Set([...providerNames, selected]) : [selected];
  return Promise.all(
    [...names].map(async (name) => ({
      provider: name,
      selected: name === selected,
      ...(await examine(cli, name, trial)),
    })),
  );
}

async function examine(cli: Invocation, name: string, trial: boolean): Promise<Omit<Finding, "provider" | "selected">> {
  try {
    const provider = await cli.provider(name);
    const capabilities = Object.entries(provider.capabilities).flatMap(([key, has]) => (has ? [key] : []));
    const abilities = {
      isolation: provider.traits.isolation,
      capabilities,
      warnings: await warningsFor(provider.name),
    };
    if (trial) await tryOut(cli, provider);
    else if (supports(provider, "list"))
      await provider.list({ signal: AbortSignal.any([cli.signal, AbortSignal.timeout(CHECK_MS)]) });
    else
      return {
        status: "unchecked",
        problem: "It is set up, but only a sandbox can show that it works. Add --try.",
        ...abilities,
      };
    return { status: "ready", ...abilities };
  } catch (error) {
    return { status: "unavailable", problem: problemFrom(error, cli.debug) };
  }
}

async function tryOut(cli: Invocation, provider: SandboxProvider): Promise<void> {
  const sandbox = await createTemporary(
    cli,
    provider,
    { options: { ttlMs: TRIAL_LIFETIME_MS }, uploads: [] },
    cli.signal,
  );
  try {
    const { stdout } = await sandbox.run(["echo", "hello"], { signal: cli.signal });
    if (stdout !== "hello\n") throw new Error("A sandbox started, but echo gave the wrong output in it.");
  } finally {
    await discard(cli, sandbox);
  }
}

function problemFrom(error: unknown, debug: boolean): string {
  if (SandboxError.is(error, "ABORTED"))
    return `No answer within ${CHECK_MS / 1000} s. Check the network and any proxy.`;
  // Each finding stands under its provider's name, and the advice to run doctor has been taken.
  return describeError(error, debug).replace(/^Cannot use the provider .*?\. | "sandport doctor" .*$/g, "");
}
