// Reads back, from backends that enforce no egress, the rule that each was given for a sandbox.
import { type GcpCloud, gcpSandbox } from "@sandport/emulators/internal";
import { TestEngine } from "@sandport/provider-local/test-engine";
import * as z from "zod/mini";
import type { EgressRule } from "../suite/backend.ts";

const gcpTemplate = z.object({ egressControlConfig: z.object({ internetAccess: z.boolean() }) });

export function gcpEgress(cloud: GcpCloud, id: string): EgressRule {
  return gcpTemplate.parse(gcpSandbox(cloud, id).template).egressControlConfig.internetAccess ? "allow" : "deny";
}

const oneContainer = z.tuple([z.object({ Labels: z.record(z.string(), z.string()) })]);
const rule = z.object({ action: z.string(), direction: z.string(), destination: z.unknown() });
const machine = z.object({
  network: z.object({
    enabled: z.boolean(),
    policy: z.nullish(z.object({ defaultEgress: z.string(), rules: z.array(rule) })),
  }),
});
const named = z.union([
  z.pipe(
    z.object({ domain: z.string() }),
    z.transform(({ domain }) => domain),
  ),
  z.pipe(
    z.object({ domainSuffix: z.string() }),
    z.transform(({ domainSuffix }) => `*.${domainSuffix}`),
  ),
]);
const resolver = z.object({ group: z.literal("host") });

/** The stand-in keeps a machine's whole configuration as its container's one label. */
export async function standInEgress(id: string): Promise<EgressRule> {
  const query = { filters: JSON.stringify({ name: [id] }) };
  const reply = await new TestEngine().ask("GET", "/containers/json", { query });
  const [built = ""] = Object.values(reply.json(oneContainer)[0].Labels);
  const { enabled, policy } = machine.parse(JSON.parse(built)).network;
  if (!enabled) return "deny";
  if (policy?.defaultEgress !== "deny") return "allow";
  const allowed = policy.rules
    .filter(({ action, direction }) => action === "allow" && direction !== "ingress")
    .filter(({ destination }) => !resolver.safeParse(destination).success);
  const domains = z.array(named).safeParse(allowed.map(({ destination }) => destination)).data;
  if (!domains) return "allow";
  return domains.length > 0 ? { domains } : "deny";
}
