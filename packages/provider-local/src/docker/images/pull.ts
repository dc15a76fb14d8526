import { SandboxError } from "@sandport/core";
import type { DriverContext } from "@sandport/core/driver";
import * as z from "zod/mini";
import { parseReference } from "../../images/image.ts";
import type { Engine } from "../engine/engine.ts";
import { registryCredentials } from "./credentials.ts";

const PROGRESS_EVERY_MS = 500;

const pullStep = z.object({
  status: z.optional(z.string()),
  id: z.optional(z.string()),
  progressDetail: z.nullish(z.object({ current: z.optional(z.number()), total: z.optional(z.number()) })),
  error: z.optional(z.string()),
  errorDetail: z.optional(z.object({ message: z.optional(z.string()) })),
});

export async function pullImage(
  engine: Engine,
  image: string,
  emit: DriverContext["emit"],
  signal: AbortSignal,
): Promise<void> {
  const { registry, full } = parseReference(image);
  const tell = (type: "progress" | "warning", message: string): void => emit({ type, operation: "pull", message });
  tell("progress", `Pulling ${image}.`);
  const warn = (message: string): void => tell("warning", message);
  const credentials = await registryCredentials(registry, { env: process.env, signal, warn });
  // The engine wants the URL alphabet with padding, which Node's "base64url" leaves off.
  const auth = Buffer.from(JSON.stringify(credentials ?? {})).toString("base64");
  const headers = { "x-registry-auth": auth.replaceAll("+", "-").replaceAll("/", "_") };
  const steps = engine.follow(
    { operation: "pull", method: "POST", path: "/images/create", query: { fromImage: full }, headers },
    pullStep,
    signal,
  );

  const layers = new Map<string, number>();
  let toldAt = Number.NEGATIVE_INFINITY;
  try {
    for await (const { status, id, progressDetail, error, errorDetail } of steps) {
      // The status line was 200 by now, so a failure comes as a step.
      const failure = errorDetail?.message ?? error;
      if (failure) throw pullFailed(image, registry, new Error(failure));
      if (status !== "Downloading" || !id) continue;
      layers.set(id, progressDetail?.current ?? 0);
      if (performance.now() - toldAt < PROGRESS_EVERY_MS) continue;
      toldAt = performance.now();
      const bytes = [...layers.values()].reduce((sum, layer) => sum + layer, 0);
      tell("progress", `Pulling ${image}: ${(bytes / 1e6).toFixed(1)} MB so far.`);
    }
  } catch (error) {
    if (!SandboxError.is(error) || signal.aborted || !(error.cause instanceof Error)) throw error;
    throw pullFailed(image, registry, error.cause);
  }
  tell("progress", `Pulled ${image}.`);
}

/** The engine relays most of a registry's refusals as a 500, so only its words tell them apart. */
function pullFailed(image: string, registry: string, cause: Error): SandboxError {
  const fail = (code: SandboxError["code"], remedy: string, retryable = false): SandboxError =>
    new SandboxError(code, `The image ${image} could not be pulled: ${cause.message}. ${remedy}`, {
      effect: "none",
      retryable,
      cause,
    });
  const login = `\`docker login ${registry}\``;
  if (/toomanyrequests|rate limit/i.test(cause.message)) return fail("RATE_LIMITED", `Wait, or run ${login}.`, true);
  if (/not found|manifest unknown|does not exist|no matching manifest/i.test(cause.message)) {
    return fail("NOT_FOUND", `Check its name and tag; if it is private, run ${login}.`);
  }
  if (/unauthorized|denied|forbidden|auth credentials|authentication/i.test(cause.message)) {
    return fail("ACCESS_DENIED", `Run ${login}.`);
  }
  return fail("PROVIDER_UNAVAILABLE", `Check that the engine can reach ${registry}.`, true);
}
