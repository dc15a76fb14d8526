import type { ProviderEvent } from "@sandport/core";
import { parseInput, schemas, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";
import { type Connection, connectionShape, matching, type RuntimeOptions, runtimeName } from "../options.ts";

export interface ProvisionAwsOptions extends Connection {
  /** Default "agent-runtime". */
  runtime?: RuntimeOptions["runtime"];
  /** Default "sandport". */
  name?: string | undefined;
  /** A linux/arm64 image in ECR with the agent in it. Needed unless the runtime exists. */
  image?: string | undefined;
  /** The execution role. A new runtime needs one that can pull the image; an interpreter needs none. */
  roleArn?: string | undefined;
  /** Reads what is there, and changes nothing. */
  dryRun?: boolean | undefined;
  destroy?: boolean | undefined;
  onEvent?: ((event: ProviderEvent) => void) | undefined;
  signal?: AbortSignal | undefined;
}

const provisionOptions = z.strictObject({
  runtime: z.optional(runtimeName),
  name: z.optional(matching("[a-zA-Z]\\w{0,47}", 'must be a letter and then up to 47 letters, digits or "_"')),
  image: z.optional(
    matching("[!-~]*\\.ecr[.-][!-~]+/[!-~]+", "must be in ECR, as ACCOUNT.dkr.ecr.REGION.amazonaws.com/NAME:TAG"),
  ),
  roleArn: z.optional(matching("arn:aws[a-z-]*:iam::\\d{12}:role/[!-~]+", "must be arn:aws:iam::ACCOUNT:role/NAME")),
  dryRun: z.optional(schemas.flag),
  destroy: z.optional(schemas.flag),
  onEvent: z.optional(schemas.callback<(event: ProviderEvent) => void>()),
  signal: z.optional(schemas.signal),
  ...connectionShape,
});

export function parseProvisionOptions(options: unknown): ProvisionAwsOptions {
  const parsed = parseInput(provisionOptions, options, "options");
  if (parsed.runtime === "code-interpreter" && parsed.image) {
    throw unsupported(
      'A code interpreter has AWS\'s own image. Leave the image out, or use the runtime "agent-runtime".',
    );
  }
  return parsed;
}
