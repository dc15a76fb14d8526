import type { GetAgentRuntimeResponse } from "@aws-sdk/client-bedrock-agentcore-control";
import { SandboxError } from "@sandport/core";
import { invalidInput } from "@sandport/core/internal";
import * as z from "zod/mini";
import { type ControlPlane, unlessMissing } from "./control-plane.ts";
import type { ProvisionAwsOptions } from "./options.ts";
import { type Outcome, type Resource, requireGone, requireOwn, requireReady, settled } from "./resource.ts";
import { fits, newSettings, updatedSettings } from "./runtime-settings.ts";

const named = z.object({ agentRuntimeId: z.string(), agentRuntimeName: z.optional(z.string()) });
const page = z.object({ agentRuntimes: z.array(named), nextToken: z.optional(z.string()) });
const described = z.object({
  agentRuntimeId: z.string(),
  agentRuntimeArn: z.string(),
  agentRuntimeVersion: z.string(),
  status: z.string(),
});
const endpoint = z.object({ status: z.string(), liveVersion: z.optional(z.string()) });

type Runtime = GetAgentRuntimeResponse & z.infer<typeof described>;

export async function provisionRuntime(
  api: ControlPlane,
  name: string,
  options: ProvisionAwsOptions,
): Promise<Outcome> {
  const id = await findId(api, name);
  const found = id === undefined ? undefined : await settledRuntime(api, id, options);
  requireOwn("runtime", name, found);
  if (options.destroy) {
    if (!found) return { action: "none" };
    if (options.dryRun) return { action: "delete", arn: found.agentRuntimeArn };
    await remove(api, found.agentRuntimeId, options);
    return { action: "delete" };
  }
  if (!found && !(options.image && options.roleArn)) {
    throw invalidInput(
      "A new runtime needs an image and an execution role. Build the Dockerfile from `sandport agent` for linux/arm64, " +
        "push it to ECR, and give its address and the ARN of a role that can pull it.",
    );
  }
  const action = found ? ((await isUpToDate(api, found, options)) ? "none" : "update") : "create";
  if (options.dryRun || action === "none") return { action, arn: found?.agentRuntimeArn };
  const runtime = found ?? (await create(api, name, options));
  // Also after a create, which cannot ask for MMDSv2.
  if (found || !fits(runtime, options)) await update(api, runtime, options);
  return { action, arn: runtime.agentRuntimeArn };
}

async function findId(api: ControlPlane, name: string): Promise<string | undefined> {
  const runtimes = await api.list(async (nextToken) => {
    const reply = await api.read("ListAgentRuntimes", page, ({ sdk, client }, request) =>
      client.send(new sdk.ListAgentRuntimesCommand({ nextToken }), request),
    );
    return { items: reply.agentRuntimes, next: reply.nextToken };
  });
  return runtimes.find((runtime) => runtime.agentRuntimeName === name)?.agentRuntimeId;
}

/** An endpoint that failed is mended by a new version. */
async function isUpToDate(api: ControlPlane, runtime: Runtime, options: ProvisionAwsOptions): Promise<boolean> {
  if (runtime.status !== "READY") return false;
  return (await settledEndpoint(api, runtime, options))?.status === "READY" && fits(runtime, options);
}

async function create(api: ControlPlane, name: string, options: ProvisionAwsOptions): Promise<Runtime> {
  const { agentRuntimeId } = await api.write("CreateAgentRuntime", named, ({ sdk, client }, request) =>
    client.send(new sdk.CreateAgentRuntimeCommand(newSettings(name, options)), request),
  );
  return serving(api, agentRuntimeId, options);
}

async function update(api: ControlPlane, runtime: Runtime, options: ProvisionAwsOptions): Promise<void> {
  await api.write("UpdateAgentRuntime", named, ({ sdk, client }, request) =>
    client.send(new sdk.UpdateAgentRuntimeCommand(updatedSettings(runtime, options)), request),
  );
  await serving(api, runtime.agentRuntimeId, options);
}

async function remove(api: ControlPlane, agentRuntimeId: string, options: ProvisionAwsOptions): Promise<void> {
  await unlessMissing(
    api.write("DeleteAgentRuntime", z.object({}), ({ sdk, client }, request) =>
      client.send(new sdk.DeleteAgentRuntimeCommand({ agentRuntimeId }), request),
    ),
  );
  requireGone(`Runtime ${agentRuntimeId}`, await settledRuntime(api, agentRuntimeId, options));
}

/** Waits until a call would reach the runtime's newest version. */
async function serving(api: ControlPlane, id: string, options: ProvisionAwsOptions): Promise<Runtime> {
  const runtime = requireReady(`Runtime ${id}`, await settledRuntime(api, id, options));
  requireReady(`The endpoint of runtime ${id}`, await settledEndpoint(api, runtime, options));
  return runtime;
}

function settledRuntime(
  api: ControlPlane,
  agentRuntimeId: string,
  options: ProvisionAwsOptions,
): Promise<Runtime | undefined> {
  const get = (): Promise<Runtime> =>
    api.read("GetAgentRuntime", described, ({ sdk, client }, request) =>
      client.send(new sdk.GetAgentRuntimeCommand({ agentRuntimeId }), request),
    );
  return settled(`Runtime ${agentRuntimeId}`, () => unlessMissing(get()), options);
}

/** Calls go through the DEFAULT endpoint, which follows its runtime. Until it has begun to, it is absent or READY. */
async function settledEndpoint(
  api: ControlPlane,
  runtime: Runtime,
  options: ProvisionAwsOptions,
): Promise<Resource | undefined> {
  const { agentRuntimeId, agentRuntimeVersion } = runtime;
  const get = async (): Promise<Resource> => {
    const found = await unlessMissing(
      api.read("GetAgentRuntimeEndpoint", endpoint, ({ sdk, client }, request) =>
        client.send(new sdk.GetAgentRuntimeEndpointCommand({ agentRuntimeId, endpointName: "DEFAULT" }), request),
      ),
    );
    if (!found) return { status: "CREATING" };
    const { status, liveVersion = agentRuntimeVersion } = found;
    return status === "READY" && liveVersion !== agentRuntimeVersion ? { status: "UPDATING" } : found;
  };
  try {
    return await settled(`The endpoint of runtime ${agentRuntimeId}`, get, options);
  } catch (error) {
    // The runtime works without this right, only perhaps not yet.
    if (!SandboxError.is(error, "ACCESS_DENIED")) throw error;
    const message = `The runtime's endpoint may not be ready yet. ${error.message}`;
    options.onEvent?.({ type: "warning", operation: "provision", message });
    return { status: "READY" };
  }
}
