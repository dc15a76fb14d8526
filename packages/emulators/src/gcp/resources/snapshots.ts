import * as z from "zod/mini";
import { ApiError } from "../api/api-error.ts";
import { type Call, type Endpoint, page, parseBody } from "../api/call.ts";
import { type Cloud, existing, newName } from "../cloud.ts";
import { expiryOf, LONGEST_LIFE_MS, lifetimeFields } from "./lifetime.ts";
import { findSandbox, SANDBOX_PATH } from "./sandboxes.ts";

export const snapshotBody = z.strictObject({ displayName: z.string().check(z.minLength(1)), ...lifetimeFields });

const COLLECTION = "sandboxEnvironmentSnapshots";
const TYPE = "SandboxEnvironmentSnapshot";

export function snapshotEndpoints(cloud: Cloud): Endpoint[] {
  const { snapshots, switches } = cloud;

  function take(call: Call): object {
    const { resource: source, template, machine } = findSandbox(cloud, call.name);
    const body = parseBody(snapshotBody, call);
    if (!machine || source.state !== "STATE_RUNNING") {
      throw new ApiError("FAILED_PRECONDITION", "Sandbox environment must be in RUNNING state to be snapshotted.");
    }
    const createTime = new Date();
    const resource = {
      name: newName(source.name.split("/").slice(0, 6).join("/"), COLLECTION),
      displayName: body.displayName,
      sourceSandboxEnvironment: source.name,
      createTime,
      expireTime: expiryOf(body, createTime, LONGEST_LIFE_MS),
    };
    return cloud.operate(resource.name, TYPE, async () => {
      snapshots.set(resource.name, { resource, template, backingSnapshot: await cloud.takeBackingSnapshot(machine) });
      void cloud.after(resource.expireTime.getTime() - Date.now()).then(() => snapshots.delete(resource.name));
      return resource;
    });
  }

  function list(call: Call): object {
    existing(cloud.engines, call.parent);
    return page(
      COLLECTION,
      [...snapshots.values()].map(({ resource }) => resource),
      call,
      switches.pageSize,
    );
  }

  function remove({ name }: Call): object {
    const { backingSnapshot } = existing(snapshots, name);
    return cloud.operateDelete(name, TYPE, () => {
      snapshots.delete(name);
      return cloud.deleteBackingSnapshot(backingSnapshot);
    });
  }

  const path = `reasoningEngines/*/${COLLECTION}`;
  return [
    {
      operation: "snapshot",
      method: "post",
      path: `${SANDBOX_PATH}:snapshot`,
      quota: "sandboxWritesPerMinute",
      handle: take,
    },
    { operation: "list-snapshots", method: "get", path, handle: list },
    {
      operation: "get-snapshot",
      method: "get",
      path: `${path}/*`,
      handle: ({ name }) => existing(snapshots, name).resource,
    },
    { operation: "delete-snapshot", method: "delete", path: `${path}/*`, handle: remove },
  ];
}
