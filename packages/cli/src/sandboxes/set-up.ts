import type { Capability, Sandbox, SandboxProvider } from "@sandport/core";
import { describeError } from "../failure.ts";
import type { Invocation } from "../invocation.ts";
import type { Plan } from "./create-flags.ts";
import { showingProgress } from "./transfer.ts";

/** The provider is known only at run time, where it refuses the options that it lacks. */
export function acceptingAnyOption(
  provider: SandboxProvider,
): Pick<SandboxProvider<Capability>, "create" | "getOrCreate"> {
  return provider as SandboxProvider<Capability>;
}

/** A sandbox that ends with this command, and on a local provider even if the command is killed. */
export async function createTemporary(
  cli: Invocation,
  provider: SandboxProvider,
  plan: Plan,
  signal: AbortSignal,
): Promise<Sandbox> {
  cli.terminal.status(`Starting a sandbox on ${provider.name}`);
  const endWithProcess = provider.capabilities.endWithProcess || undefined;
  const sandbox = await acceptingAnyOption(provider).create({ ...plan.options, endWithProcess, signal });
  await prepare(cli, sandbox, plan, signal);
  return sandbox;
}

/** Uploads, and removes a sandbox that could not be given all that was asked for. */
export async function prepare(cli: Invocation, sandbox: Sandbox, plan: Plan, signal: AbortSignal): Promise<void> {
  try {
    await upload(cli, sandbox, plan, signal);
    for (const port of plan.options.ports ?? []) {
      cli.terminal.note(`Port ${port} is at ${(await (sandbox as Sandbox<"ports">).port(port, { signal })).url}`);
    }
    cli.terminal.clearStatus();
  } catch (error) {
    await discard(cli, sandbox);
    throw error;
  }
}

export async function upload(cli: Invocation, { files }: Sandbox, plan: Plan, signal: AbortSignal): Promise<void> {
  for (const { from, to } of plan.uploads) {
    await files.upload(from, to, { ...showingProgress(cli, `Uploading ${from}`), ...plan.leaveOut, signal });
  }
}

/** Takes no signal, since it is what follows Ctrl-C. A failure is reported beside the command's own. */
export async function discard(cli: Invocation, sandbox: Sandbox): Promise<boolean> {
  try {
    await sandbox.terminate();
    return true;
  } catch (error) {
    cli.terminal.error(`${describeError(error, cli.debug)} Remove it with: sandport rm ${sandbox.id}`);
    return false;
  }
}
