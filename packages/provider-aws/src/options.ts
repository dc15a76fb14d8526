import type { ProviderOptions } from "@sandport/core";
import { invalidInput, parseInput, unsupported } from "@sandport/core/internal";
import * as z from "zod/mini";

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

export interface AwsOptions extends ProviderOptions {
  /** Region and credentials default to the AWS SDK's own chains. */
  region?: string | undefined;
  /** A function is called again once AWS says that its credentials have expired. */
  credentials?: AwsCredentials | (() => Promise<AwsCredentials>) | undefined;
  /** Replaces `https://bedrock-agentcore.{region}.amazonaws.com`. */
  endpoint?: string | undefined;
  /** This provider's share of the account's quota for each operation. Default 30 on Code Interpreter, else 1,000. */
  callsPerSecond?: number | undefined;
}

export interface RuntimeOptions {
  runtime?: "code-interpreter" | "agent-runtime" | undefined;
  interpreter?: string | undefined;
  runtimeArn?: string | undefined;
}

export type Connection = Pick<AwsOptions, "region" | "credentials" | "endpoint">;

interface Settings {
  readonly connection: Connection & { callsPerSecond: number };
  readonly backend:
    | { runtime: "code-interpreter"; interpreter: string }
    | { runtime: "agent-runtime"; runtimeArn: string };
  readonly common: ProviderOptions;
}

const REGION = "[a-z]+(?:-[a-z0-9]+)+";
const RESOURCE_ID = "[a-zA-Z]\\w{0,99}-[a-zA-Z0-9]{10}";
const arnOf = (resource: string): string =>
  `arn:aws[a-z-]*:bedrock-agentcore:${REGION}:\\d{12}:${resource}/${RESOURCE_ID}`;

export const matching = (pattern: string, error: string): z.ZodMiniString<string> =>
  z.string(error).check(z.regex(new RegExp(`^(?:${pattern})$`), error));

export const runtimeName = z.enum(
  ["code-interpreter", "agent-runtime"],
  'must be "code-interpreter" or "agent-runtime"',
);

const staticCredentials = z.object({
  accessKeyId: z.string().check(z.minLength(1)),
  secretAccessKey: z.string().check(z.minLength(1)),
});

export const connectionShape = {
  region: z.optional(matching(REGION, 'must be a region, such as "us-east-1"')),
  credentials: z.optional(
    z.custom<NonNullable<AwsOptions["credentials"]>>(
      (value) => typeof value === "function" || staticCredentials.safeParse(value).success,
      "must have an accessKeyId and a secretAccessKey, or be a function that resolves to them",
    ),
  ),
  endpoint: z.optional(
    matching("https?://[^?#@]+", "must be an http or https URL with no query and no credentials").check(
      z.refine(URL.canParse, "must be a valid URL"),
    ),
  ),
};

/** The options that every provider takes pass through, for the core to check. */
const awsOptions = z.strictObject({
  runtime: z.optional(runtimeName),
  interpreter: z.optional(
    matching(
      `aws\\.codeinterpreter\\.v\\d+|${RESOURCE_ID}|${arnOf("code-interpreter-custom")}`,
      'must be "aws.codeinterpreter.v1", or the id or ARN of a custom interpreter',
    ),
  ),
  runtimeArn: z.optional(matching(arnOf("runtime"), "must be arn:aws:bedrock-agentcore:REGION:ACCOUNT:runtime/ID")),
  callsPerSecond: z.optional(z.int("must be a whole number").check(z.positive("must be above zero"))),
  ...connectionShape,
  scope: z.optional(z.unknown()),
  maxTtlMs: z.optional(z.unknown()),
  onEvent: z.optional(z.unknown()),
  tracer: z.optional(z.unknown()),
  budgets: z.optional(z.unknown()),
});

export function parseOptions(options: unknown): Settings {
  const parsed = parseInput(awsOptions, options, "options");
  const { runtime, interpreter, runtimeArn, callsPerSecond, region, credentials, endpoint, ...common } = parsed;
  const backend = backendOf({ runtime, interpreter, runtimeArn });
  const regionOfArn = (runtimeArn ?? interpreter)?.split(":")[3];
  if (region && regionOfArn && region !== regionOfArn) {
    throw invalidInput(`options.region is ${region}, but the ARN is in ${regionOfArn}. Leave the region out.`);
  }
  return {
    backend,
    connection: {
      region: region ?? regionOfArn,
      credentials,
      endpoint,
      callsPerSecond: callsPerSecond ?? (backend.runtime === "agent-runtime" ? 1000 : 30),
    },
    common: common as ProviderOptions,
  };
}

function backendOf({ runtime = "code-interpreter", interpreter, runtimeArn }: RuntimeOptions): Settings["backend"] {
  if (runtime === "code-interpreter") {
    if (runtimeArn) throw unsupported('options.runtimeArn needs runtime: "agent-runtime".');
    return { runtime, interpreter: interpreter?.split("/").at(-1) ?? "aws.codeinterpreter.v1" };
  }
  if (interpreter) throw unsupported('options.interpreter needs runtime: "code-interpreter".');
  if (!runtimeArn) {
    throw invalidInput(
      'options.runtimeArn is needed with runtime "agent-runtime". `sandport provision aws` makes one.',
    );
  }
  return { runtime, runtimeArn };
}
