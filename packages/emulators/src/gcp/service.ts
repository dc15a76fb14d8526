import { SandboxError } from "@sandport/core";
import type { Msw } from "../bridge/load-msw.ts";
import type { Route, Service } from "../bridge/service.ts";
import { ApiError, statusOf } from "./api/api-error.ts";
import { type Endpoint, render } from "./api/call.ts";
import { Gate, quotaExceeded } from "./api/gate.ts";
import { type Cloud, existing, type Sandbox, sandportId } from "./cloud.ts";
import { engineEndpoints } from "./resources/engines.ts";
import { executeEndpoint } from "./resources/execute.ts";
import { pauseEndpoints } from "./resources/pauses.ts";
import { giveMachine, sandboxEndpoints } from "./resources/sandboxes.ts";
import { snapshotEndpoints } from "./resources/snapshots.ts";
import { templateEndpoints } from "./resources/templates.ts";

export function gcpService(cloud: Cloud): Omit<Service<never>, "options"> {
  const gate = new Gate(cloud.switches);
  const operationAt = (path: string): Endpoint => ({
    operation: "operation",
    method: "get",
    path,
    handle: ({ name }) => existing(cloud.operations, name),
  });
  const endpoints = [
    executeEndpoint(cloud),
    operationAt("operations/*"),
    ...sandboxEndpoints(cloud),
    ...pauseEndpoints(cloud),
    operationAt("reasoningEngines/*/operations/*"),
    ...engineEndpoints(cloud),
    ...templateEndpoints(cloud),
    ...snapshotEndpoints(cloud),
  ];

  function route({ http }: Msw, endpoint: Endpoint): Route {
    // Google's Python client puts a slash before the verb.
    const path = endpoint.path.replace(":", "/?:").replaceAll("*", "[^/:]+");
    const pattern = new RegExp(`/v1/projects/[^/]+/locations/[^/]+/${path}$`);
    const handler = http[endpoint.method](pattern, async ({ request }) => {
      try {
        return render(await endpoint.handle(await gate.admit(request, endpoint)));
      } catch (error) {
        if (error instanceof ApiError) return error.toResponse();
        throw error;
      }
    });
    return { operation: endpoint.operation, handler };
  }

  return {
    routes: (msw) => endpoints.map((endpoint) => route(msw, endpoint)),
    refusal(status) {
      const words = status === 500 ? "Internal error encountered." : "The service is currently unavailable.";
      return (status === 429 ? quotaExceeded("requests") : new ApiError(statusOf(status), words)).toResponse();
    },
    sandboxIds: () => [...cloud.sandboxes.keys()].map(sandportId),
    replace: async (sandboxId) => giveMachine(cloud, sandboxById(cloud, sandboxId)),
    close: () => cloud.close(),
  };
}

export function sandboxById({ sandboxes }: Cloud, sandboxId: string): Sandbox {
  const sandbox = [...sandboxes.values()].find(({ resource }) => sandportId(resource.name) === sandboxId);
  if (sandbox) return sandbox;
  throw new SandboxError("NOT_FOUND", `The emulator has no sandbox ${sandboxId}. See sandboxIds().`, {
    effect: "none",
  });
}
