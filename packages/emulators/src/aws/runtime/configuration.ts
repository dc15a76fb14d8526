import * as z from "zod/mini";
import { clientToken } from "../protocol/exception.ts";

const ECR_IMAGE = /^\d{12}\.dkr\.ecr\.[a-z0-9-]+\.amazonaws\.com\/[\w./-]+(:[\w.-]+|@sha256:[0-9a-f]{64})?$/;

const seconds = (fallback: number): z.ZodMiniDefault<z.ZodMiniInt> =>
  z._default(z.int().check(z.gte(60), z.lte(28_800)), fallback);
const port = z.int().check(
  z.gte(8000),
  z.lte(12_000),
  z.refine((value) => value !== 8443),
);
const vpc = z.object({
  subnets: z.array(z.string()),
  securityGroups: z.array(z.string()),
  // Refused, although GetAgentRuntime gives it.
  requireServiceS3Endpoint: z.optional(z.never()),
});

const configuration = z.object({
  agentRuntimeArtifact: z.object({
    containerConfiguration: z.object({ containerUri: z.string().check(z.regex(ECR_IMAGE)) }),
  }),
  roleArn: z.string().check(z.regex(/^arn:aws:iam::\d{12}:role\/.+$/)),
  networkConfiguration: z.object({ networkMode: z.enum(["PUBLIC", "VPC"]), networkModeConfig: z.optional(vpc) }),
  protocolConfiguration: z.optional(z.object({ serverProtocol: z.literal("HTTP"), port: z.optional(port) })),
  lifecycleConfiguration: z.prefault(
    z.object({ idleRuntimeSessionTimeout: seconds(900), maxLifetime: seconds(28_800) }),
    {},
  ),
  platformVersion: z.optional(z.enum(["V1", "V2"])),
  description: z.optional(z.string()),
  environmentVariables: z.optional(z.record(z.string(), z.string())),
});

export const createInput = z.extend(configuration, {
  agentRuntimeName: z.string().check(z.regex(/^[a-zA-Z]\w{0,47}$/)),
  clientToken,
});
export const updateInput = z.extend(configuration, {
  metadataConfiguration: z.optional(z.object({ requireMMDSV2: z.boolean() })),
  clientToken,
});

export type RuntimeSettings = Omit<z.infer<typeof updateInput>, "clientToken">;

/** The settings as GetAgentRuntime gives them. */
export function describeSettings(settings: RuntimeSettings): object {
  const { networkMode, networkModeConfig: given } = settings.networkConfiguration;
  const networkModeConfig = given && { ...given, requireServiceS3Endpoint: false };
  return { ...settings, networkConfiguration: { networkMode, networkModeConfig } };
}
