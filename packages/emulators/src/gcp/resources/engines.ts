import * as z from "zod/mini";
import { ApiError } from "../api/api-error.ts";
import { type Call, type Endpoint, page, parseBody } from "../api/call.ts";
import { quotaExceeded } from "../api/gate.ts";
import { type Cloud, existing, newName } from "../cloud.ts";
import { endSandbox } from "./sandboxes.ts";

export const engineBody = z.strictObject({
  displayName: z.string().check(z.minLength(1)),
  description: z.optional(z.string()),
});

export function engineEndpoints(cloud: Cloud): Endpoint[] {
  const { engines, switches } = cloud;

  function create(call: Call): object {
    if (engines.size >= switches.quotas.engines) throw quotaExceeded("engines");
    const engine = {
      name: newName(call.parent, "reasoningEngines"),
      ...parseBody(engineBody, call),
      createTime: new Date(),
    };
    engines.set(engine.name, engine);
    return cloud.operate(engine.name, "ReasoningEngine", async () => engine);
  }

  function remove({ name, query }: Call): object {
    existing(engines, name);
    const within = <T>(resources: Map<string, T>): [string, T][] =>
      [...resources].filter(([child]) => child.startsWith(`${name}/`));
    const templates = within(cloud.templates).filter(([, { state }]) => state !== "DELETED");
    const [sandboxes, snapshots] = [within(cloud.sandboxes), within(cloud.snapshots)];
    if (templates.length + sandboxes.length + snapshots.length > 0 && query.get("force") !== "true") {
      throw new ApiError("FAILED_PRECONDITION", `The ReasoningEngine ${name} contains child resources.`);
    }
    return cloud.operateDelete(name, "ReasoningEngine", () => {
      engines.delete(name);
      for (const [child] of within(cloud.templates)) cloud.templates.delete(child);
      for (const [child] of snapshots) cloud.snapshots.delete(child);
      return Promise.all(sandboxes.map(([, sandbox]) => endSandbox(cloud, sandbox)));
    });
  }

  const [all, one, quota] = ["reasoningEngines", "reasoningEngines/*", "engineWritesPerMinute"] as const;
  return [
    { operation: "create-engine", method: "post", path: all, quota, handle: create },
    {
      operation: "list-engines",
      method: "get",
      path: all,
      handle: (call) => page(all, engines.values(), call, switches.pageSize),
    },
    { operation: "get-engine", method: "get", path: one, handle: ({ name }) => existing(engines, name) },
    { operation: "delete-engine", method: "delete", path: one, quota, handle: remove },
  ];
}
