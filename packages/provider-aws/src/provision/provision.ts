import { SandboxError } from "@sandport/core";
import { invalidInput, poll } from "@sandport/core/internal";
import { ControlPlane, type Runtime } from "./control-plane.ts";
import { type ProvisionAwsOptions, parseProvisionOptions } from "./options.ts";

/** Marks a runtime as ours to change and to delete. */
const DESCRIPTION = "Managed by sandport (v1)";
const SETTLE_MS = 15 * 60 * 1000;

export interface ProvisionAwsResult {
  readonly name: string;
  /** What was done, or in a dry run what would be. */
  readonly action: "create" | "update" | "delete" | "none";
  /** Absent where there is no runtime, or none yet. */
  readonly runtimeArn?: string | undefined;
}

/** Makes, updates or deletes the AgentCore runtime that `aws({ runtime: "agent-runtime" })` needs. Safe to repeat. */
export async function provisionAws(given: ProvisionAwsOptions = {}): Promise<ProvisionAwsResult> {
  const options = parseProvisionOptions(given);
  const { name = "sandport", dryRun, destroy } = options;
  const api = await ControlPlane.open(options, name, options.signal);
  try {
    const id = await api.findId();
    const found = id === undefined ? undefined : await settled(api, id, options);
    if (found && found.description !== DESCRIPTION) {
      const message = `A runtime called ${name} exists, and sandport did not make it. Choose another name.`;
      throw new SandboxError("CONFLICT", message, { effect: "none" });
    }
    const action = actionFor(found, options);
    if (dryRun || action === "none") return { name, action, runtimeArn: found?.agentRuntimeArn };
    if (found && destroy) {
      await api.delete(found.agentRuntimeId);
      const left = await settled(api, found.agentRuntimeId, options);
      if (left) throw failed(left);
      return { name, action };
    }
    let runtime = found ?? (await create(api, options));
    // Also after a create, which cannot ask for MMDSv2.
    if (!fits(runtime, options)) runtime = await update(api, runtime, options);
    return { name, action, runtimeArn: runtime.agentRuntimeArn };
  } finally {
    api.close();
  }
}

function actionFor(found: Runtime | undefined, options: ProvisionAwsOptions): ProvisionAwsResult["action"] {
  if (options.destroy) return found ? "delete" : "none";
  if (found) return fits(found, options) ? "none" : "update";
  if (options.image && options.roleArn) return "create";
  throw invalidInput(
    "A new runtime needs an image and an execution role. Build the Dockerfile from `sandport agent` for linux/arm64, " +
      "push it to ECR, and give its address and the ARN of a role that can pull it.",
  );
}

function fits(runtime: Runtime, { image, roleArn }: ProvisionAwsOptions): boolean {
  return (
    runtime.status === "READY" &&
    runtime.metadataConfiguration?.requireMMDSV2 === true &&
    (!roleArn || runtime.roleArn === roleArn) &&
    (!image || runtime.agentRuntimeArtifact?.containerConfiguration?.containerUri === image)
  );
}

async function create(api: ControlPlane, options: ProvisionAwsOptions): Promise<Runtime> {
  const id = await api.create({
    description: DESCRIPTION,
    roleArn: options.roleArn,
    agentRuntimeArtifact: { containerConfiguration: { containerUri: options.image } },
    networkConfiguration: { networkMode: "PUBLIC" },
    protocolConfiguration: { serverProtocol: "HTTP" },
    // The agent keeps its machine until ttlMs. After that, the sooner it goes the less it costs.
    lifecycleConfiguration: { idleRuntimeSessionTimeout: 60, maxLifetime: 28_800 },
  });
  return ready(api, id, options);
}

async function update(api: ControlPlane, runtime: Runtime, options: ProvisionAwsOptions): Promise<Runtime> {
  const { image, roleArn = runtime.roleArn } = options;
  await api.update({
    ...runtime,
    ...(image && { agentRuntimeArtifact: { containerConfiguration: { containerUri: image } } }),
    roleArn,
    metadataConfiguration: { requireMMDSV2: true },
  });
  return ready(api, runtime.agentRuntimeId, options);
}

async function ready(api: ControlPlane, id: string, options: ProvisionAwsOptions): Promise<Runtime> {
  const runtime = await settled(api, id, options);
  if (runtime?.status === "READY") return runtime;
  throw failed(runtime ?? { agentRuntimeId: id, status: "gone" });
}

/** Waits out CREATING, UPDATING and DELETING. Undefined once the runtime is gone. */
async function settled(api: ControlPlane, id: string, options: ProvisionAwsOptions): Promise<Runtime | undefined> {
  let reported: string | undefined;
  const check = async (): Promise<{ runtime: Runtime | undefined } | undefined> => {
    const runtime = await api.get(id);
    if (!runtime?.status.endsWith("ING")) return { runtime };
    const message = `Runtime ${id} is ${runtime.status.toLowerCase()}.`;
    if (message !== reported) options.onEvent?.({ type: "progress", operation: "provision", message });
    reported = message;
    return undefined;
  };
  const outcome = await poll(check, { timeoutMs: SETTLE_MS, maxIntervalMs: 5000, signal: options.signal });
  if (outcome) return outcome.runtime;
  const message = `${reported} It has been for ${SETTLE_MS / 60_000} minutes. Provision again to go on waiting.`;
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true });
}

function failed(runtime: { agentRuntimeId: string; status: string; failureReason?: string | undefined }): SandboxError {
  const { agentRuntimeId, status, failureReason = "AWS gave no reason." } = runtime;
  const message = `Runtime ${agentRuntimeId} is ${status}: ${failureReason} Mend that, and provision again.`;
  return new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "applied" });
}
