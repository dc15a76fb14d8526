import { agentProgram } from "@sandport/agent";
import * as z from "zod/mini";
import { bootServer } from "../../bridge/server-machine.ts";
import shellServer from "../../generated/gcp-shell-server.ts";
import { ApiError, preconditionFailed } from "../api/api-error.ts";
import { type Call, type Endpoint, page, parseBody } from "../api/call.ts";
import { quotaExceeded, withProjectNumber } from "../api/gate.ts";
import { type Cloud, existing, newName, OperationError, type Sandbox, type Snapshot, type Template } from "../cloud.ts";
import { expiryOf, lifetimeFields } from "./lifetime.ts";

export const sandboxBody = z.strictObject({
  displayName: z.string().check(z.minLength(1), z.maxLength(128)),
  sandboxEnvironmentTemplate: z.optional(z.string()),
  sandboxEnvironmentSnapshot: z.optional(z.string()),
  ...lifetimeFields,
});

const COLLECTION = "sandboxEnvironments";
export const SANDBOX_PATH = `reasoningEngines/*/${COLLECTION}/*`;
export const SANDBOX_TYPE = "SandboxEnvironment";
const DEFAULT_LIFE_MS = 2 * 60 * 60 * 1000;

export function sandboxEndpoints(cloud: Cloud): Endpoint[] {
  const { sandboxes, switches } = cloud;

  /** A repeated create makes a second sandbox. */
  function create(call: Call): object {
    existing(cloud.engines, call.parent);
    const body = parseBody(sandboxBody, call);
    const { template, snapshot } = sourceOf(cloud, body);
    if (sandboxes.size >= switches.quotas.sandboxes) throw quotaExceeded("sandboxes");
    const createTime = new Date();
    const resource = {
      name: newName(call.parent, COLLECTION),
      displayName: body.displayName,
      state: "STATE_PROVISIONING",
      createTime,
      expireTime: expiryOf(body, createTime, DEFAULT_LIFE_MS),
      sandboxEnvironmentTemplate: template.name,
    };
    const refusalsLeft = snapshot && !switches.restoresAnswer ? Number.POSITIVE_INFINITY : switches.refusedProbes;
    const source = snapshot?.resource.sourceSandboxEnvironment;
    const sandbox: Sandbox = { resource, template, machine: undefined, refusalsLeft, source };
    sandboxes.set(resource.name, sandbox);
    void cloud.after(resource.expireTime.getTime() - Date.now()).then(async () => {
      if (sandboxes.delete(resource.name)) cloud.expired.add(resource.name);
      await sandbox.machine?.stop();
    });
    return cloud.operate(resource.name, SANDBOX_TYPE, async () => {
      try {
        await switches.createWaitsFor;
        if (switches.createFailsWith) throw new OperationError(switches.createFailsWith, "ABORTED");
        await giveMachine(cloud, sandbox, snapshot?.backingSnapshot);
      } catch (error) {
        sandboxes.delete(resource.name);
        throw error;
      }
      resource.state = "STATE_RUNNING";
      return { ...resource, connectionInfo: {} };
    });
  }

  function list(call: Call): object {
    existing(cloud.engines, call.parent);
    const finished = [...sandboxes.values()].filter(({ machine }) => machine).map(({ resource }) => resource);
    return page(COLLECTION, finished, call, switches.pageSize);
  }

  function get({ name }: Call): object {
    const connectionInfo = {
      loadBalancerHostname: "emulator.sandbox.vertexai.goog",
      routingToken: "emulator-routing-token",
    };
    return { ...findSandbox(cloud, name).resource, connectionInfo };
  }

  function remove({ name }: Call): object {
    const sandbox = findSandbox(cloud, name);
    return cloud.operateDelete(name, SANDBOX_TYPE, () => endSandbox(cloud, sandbox));
  }

  const [all, quota] = [`reasoningEngines/*/${COLLECTION}`, "sandboxWritesPerMinute"] as const;
  return [
    { operation: "get", method: "get", path: SANDBOX_PATH, handle: get },
    { operation: "create", method: "post", path: all, quota, handle: create },
    { operation: "list", method: "get", path: all, handle: list },
    { operation: "delete", method: "delete", path: SANDBOX_PATH, quota, handle: remove },
  ];
}

export function findSandbox(cloud: Cloud, name: string): Sandbox {
  if (cloud.expired.has(name) && cloud.switches.getAfterExpiry === 400) throw preconditionFailed();
  return existing(cloud.sandboxes, name);
}

/** Puts a blank machine, or one from a snapshot of the backing's, behind the sandbox's name. */
export async function giveMachine(cloud: Cloud, sandbox: Sandbox, snapshot?: string): Promise<void> {
  const { name, expireTime } = sandbox.resource;
  const program = sandbox.template.customContainerEnvironment ? agentProgram : shellServer;
  const lifeMs = Math.max(expireTime.getTime() - Date.now(), 0);
  const env = cloud.switches.shellCallsQueue ? { SANDPORT_EMULATOR_CALLS_QUEUE: "1" } : undefined;
  const machine = await bootServer(cloud.machines, program, { lifeMs, env, snapshot });
  const wanted = cloud.sandboxes.has(name) && sandbox.resource.state !== "STATE_DEPROVISIONING";
  const spare = wanted ? sandbox.machine : machine;
  if (wanted) sandbox.machine = machine;
  await spare?.stop();
  if (!wanted) throw new OperationError(10, "ABORTED");
}

export async function endSandbox(cloud: Cloud, { resource, machine }: Sandbox): Promise<undefined> {
  resource.state = "STATE_DEPROVISIONING";
  await Promise.all([machine?.stop(), cloud.after(cloud.switches.deleteMs)]);
  cloud.sandboxes.delete(resource.name);
  return undefined;
}

function sourceOf(cloud: Cloud, body: z.infer<typeof sandboxBody>): { template: Template; snapshot?: Snapshot } {
  const { sandboxEnvironmentTemplate: templateName, sandboxEnvironmentSnapshot: snapshotName } = body;
  if (templateName && snapshotName) {
    const message =
      "Sandbox environment template and sandbox environment snapshot cannot be specified at the same time";
    throw new ApiError("INVALID_ARGUMENT", message);
  }
  if (snapshotName) {
    const snapshot = existing(cloud.snapshots, withProjectNumber(snapshotName));
    return { template: snapshot.template, snapshot };
  }
  if (!templateName) {
    throw new ApiError("INVALID_ARGUMENT", "Either sandbox environment template or snapshot needs to be provided");
  }
  const template = existing(cloud.templates, withProjectNumber(templateName));
  if (template.state !== "ACTIVE") throw new ApiError("FAILED_PRECONDITION", "The template is not active.");
  return { template };
}
