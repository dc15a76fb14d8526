// `from`. The source may come from another copy of the package, so only its public face and `envKey` are used.
import * as z from "zod/mini";
import type { Files } from "../api/files.ts";
import type { Sandbox } from "../api/sandbox.ts";
import { asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import { capabilitiesKey } from "../api/supports.ts";
import type { SandboxSpec } from "../driver/driver.ts";
import { withoutSecrets } from "./secrets.ts";

type Signal = AbortSignal | undefined;
type Env = Readonly<Record<string, string>>;

/** Where a handle keeps the function that reads its sandbox's `env`. A registered symbol, so that it holds across copies. */
export const envKey: unique symbol = Symbol.for("sandport.env");

export type CopySource = Sandbox & { [envKey](signal: Signal): Promise<Env> };

export const copySource = z
  .custom<CopySource>((value) => capabilitiesKey in Object(value), {
    error: "must be a sandbox. For a ref, pass provider.connect(ref). For a promise, await it",
    abort: true,
  })
  .check(
    z.refine((source) => envKey in source, "is a handle from sandport 0.1.0. Connect to its ref with this release"),
  );

/** The source's `env` under the caller's own. It is read first, so that a source that is gone costs no machine. */
export async function envOf(plan: {
  from?: CopySource | undefined;
  env: Env;
  machine: Pick<SandboxSpec, "secrets">;
  signal: Signal;
}): Promise<Env> {
  const { from, env, machine, signal } = plan;
  if (!from) return env;
  const inherited = await from[envKey](signal).catch((error: unknown) => Promise.reject(blame(from, error)));
  return { ...withoutSecrets(inherited, machine.secrets), ...env };
}

export async function copyWorkdir(source: CopySource, target: Files, signal: Signal): Promise<void> {
  async function* archive(): AsyncGenerator<Uint8Array> {
    try {
      yield* source.files.archive(".", { signal });
    } catch (error) {
      throw blame(source, error);
    }
  }
  await target.extract(archive(), ".", { signal });
}

/** Two sandboxes are involved, so the error says which one failed. */
function blame(source: CopySource, error: unknown): SandboxError {
  const failure = asSandboxError(error);
  if (failure.code === "ABORTED")
    return new SandboxError("ABORTED", failure.message, { effect: "none", cause: failure.cause });
  const message = `options.from, sandbox ${source.id}, could not be copied. ${failure.message}`;
  // In a create's error, `sandboxId` means a sandbox that is left to terminate.
  return new SandboxError(failure.code, message, { ...failure, effect: "none", sandboxId: undefined, cause: failure });
}
