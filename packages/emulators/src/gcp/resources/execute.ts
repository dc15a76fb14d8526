import * as z from "zod/mini";
import { SERVER_PORT } from "../../bridge/server-machine.ts";
import { ApiError, preconditionFailed, statusOf } from "../api/api-error.ts";
import { type Call, type Endpoint, parseBody } from "../api/call.ts";
import { type Cloud, existing, type Sandbox, sandportId } from "../cloud.ts";
import type { ContainerAnswer, GcpSwitches } from "../switches.ts";
import { resume } from "./pauses.ts";
import { SANDBOX_PATH } from "./sandboxes.ts";

export const executeBody = z.strictObject({
  inputs: z.array(
    z.strictObject({
      mimeType: z.string(),
      data: z.optional(z.string().check(z.refine((data) => !/[^\w+/=-]/.test(data)))),
    }),
  ),
});

const UNREACHABLE = "Bad Gateway: Unable to reach the sandbox environment.";
const GRPC_WORDS: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  403: "PERMISSION_DENIED",
  422: "INVALID_ARGUMENT",
  429: "RESOURCE_EXHAUSTED",
  504: "DEADLINE_EXCEEDED",
};

/** `:execute`, which relays one POST to the server in a sandbox. A caller that hangs up stops nothing. */
export function executeEndpoint(cloud: Cloud): Endpoint {
  const { switches } = cloud;

  async function handle(call: Call): Promise<object> {
    const sandbox = runningSandbox(cloud, call.name);
    const { inputs } = parseBody(executeBody, call);
    const input = (type: string): Buffer | undefined => {
      const chunk = inputs.find(({ mimeType }) => mimeType === type);
      return chunk && Buffer.from(chunk.data ?? "", "base64");
    };
    const body = input("application/json");
    const path = input("application/x.sandbox-request-uri")?.toString() ?? "/";
    const port = Number(input("application/x.sandbox-request-port")?.toString() ?? SERVER_PORT);
    if (!body || !/^\/[!-~]*$/.test(path))
      throw new ApiError("INVALID_ARGUMENT", "A JSON chunk and a valid path are required.");

    const url = `https://emulator.sandbox.vertexai.goog${path}`;
    if (call.body.length > switches.requestBytes) throw failed("UNAVAILABLE", url, "");
    const forward = async (sent = body): Promise<ContainerAnswer | undefined> =>
      reaches(sandbox, port) ? deliver(cloud, sandbox, path, sent) : undefined;
    const request = { sandboxId: sandportId(call.name), path, body };
    const answer = await withinCallLimit(switches.container?.(request, forward) ?? forward(), switches.callMs);
    return relay(answer, url, switches);
  }

  return { operation: "execute", method: "post", path: `${SANDBOX_PATH}:execute`, quota: "executesPerMinute", handle };
}

function runningSandbox(cloud: Cloud, name: string): Sandbox {
  const { sandboxes, switches, expired } = cloud;
  if (expired.has(name) || (!sandboxes.has(name) && switches.executeAfterDelete === 400)) throw preconditionFailed();
  const sandbox = existing(sandboxes, name);
  const { resource } = sandbox;
  if (resource.state === "STATE_PAUSED") {
    resume(cloud, sandbox);
    throw new ApiError(
      "UNAVAILABLE",
      "Sandbox environment is paused; resume has been initiated. Please retry the request.",
    );
  }
  if (resource.state !== "STATE_RUNNING")
    throw new ApiError("FAILED_PRECONDITION", "Sandbox environment is not running.");
  return sandbox;
}

async function deliver(
  { sandboxes, switches }: Cloud,
  addressed: Sandbox,
  path: string,
  body: Buffer,
): Promise<ContainerAnswer | undefined> {
  const sandbox = (switches.restoresReachSource && sandboxes.get(addressed.source ?? "")) || addressed;
  const answer = await sandbox.machine?.request(path, body);
  // The disk that is kept may be from before this answer.
  return sandbox.resource.state === "STATE_PAUSING" ? undefined : answer;
}

/** Running is not yet reachable, and only a declared port ever is. */
function reaches(sandbox: Sandbox, port: number): boolean {
  const custom = sandbox.template.customContainerEnvironment;
  const declared = !custom || (custom.ports ?? []).some((entry) => entry.port === port);
  return sandbox.refusalsLeft-- <= 0 && declared && port === SERVER_PORT;
}

async function withinCallLimit<T>(answer: Promise<T>, callMs: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const cut = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new ApiError("UNAVAILABLE", "Bad Gateway", 502)), callMs).unref();
  });
  return Promise.race([answer, cut]).finally(() => clearTimeout(timer));
}

function relay(answer: ContainerAnswer | undefined, url: string, switches: GcpSwitches): object {
  if (!answer) {
    throw switches.unreachableStatus === 404 ? urlNotFound(url, UNREACHABLE) : failed("INTERNAL", url, UNREACHABLE);
  }
  const { status, body } = answer;
  if (status >= 300 && switches.containerErrors !== "as-success") {
    if (status === 404) throw urlNotFound(url, body.toString());
    const wrapped = failed(GRPC_WORDS[status] ?? "INTERNAL", url, body.toString());
    throw switches.containerErrors === "wrapped" ? wrapped : new ApiError(statusOf(status), wrapped.message, status);
  }
  const data = body.toString("base64");
  if (data.length > switches.replyBytes) {
    throw new ApiError("FAILED_PRECONDITION", `Response size too large. Received at least ${data.length} bytes.`);
  }
  return { outputs: [{ mimeType: "application/json", data }] };
}

function failed(word: string, url: string, details: string): ApiError {
  return new ApiError(
    "FAILED_PRECONDITION",
    `Execution Failed. Error: ${word} on URL \`${url}\`. Error Details: ${details}`,
  );
}

function urlNotFound(url: string, details: string): ApiError {
  return new ApiError("NOT_FOUND", `Execution Failed. URL not found \`${url}\`. Error Details: ${details}`);
}
