import { SandboxError } from "@sandport/core";
import type { Msw } from "../bridge/load-msw.ts";
import type { Machines } from "../bridge/machines.ts";
import type { Route, Service } from "../bridge/service.ts";
import { Account, type Call, CREDENTIALS, REGION } from "./account.ts";
import { Interpreters } from "./code-interpreter/interpreters.ts";
import { invoke } from "./code-interpreter/invoke.ts";
import { Sessions } from "./code-interpreter/sessions.ts";
import { AwsException, throttled } from "./protocol/exception.ts";
import { Runtimes } from "./runtime/runtimes.ts";
import { RuntimeSessions } from "./runtime/sessions.ts";

export const AWS_RUNTIMES = ["code-interpreter", "agent-runtime"] as const;
export type AwsRuntime = (typeof AWS_RUNTIMES)[number];

type Row = [
  operation: string,
  action: string,
  method: "get" | "post" | "put" | "delete",
  path: string,
  handle: (call: Call) => Response | Promise<Response>,
];

/** AgentCore's data plane and control plane, at one address. `runtime` only picks the options that it hands out. */
export class AwsService implements Service<object> {
  readonly account = new Account();
  readonly runtimes = new Runtimes(this.account);
  readonly interpreters = new Interpreters();
  readonly #runtime: AwsRuntime;
  readonly #machines: Machines;
  readonly #sessions: Sessions;
  readonly #runtimeSessions: RuntimeSessions;

  constructor(runtime: AwsRuntime, machines: Machines) {
    this.#runtime = runtime;
    this.#machines = machines;
    this.#sessions = new Sessions(this.account, machines);
    this.#runtimeSessions = new RuntimeSessions(this.account, machines, this.runtimes);
  }

  routes({ http }: Msw): Route[] {
    const { account, runtimes, interpreters } = this;
    const [sessions, hosted] = [this.#sessions, this.#runtimeSessions];
    const at = "/code-interpreters/:interpreter";
    const defaultEndpoint = "/runtimes/:id/runtime-endpoints/DEFAULT/";
    const rows: Row[] = [
      ["execute", "InvokeCodeInterpreter", "post", `${at}/tools/invoke`, (c) => invoke(sessions, account.switches, c)],
      ["execute", "InvokeAgentRuntime", "post", "/runtimes/:arn/invocations", (c) => hosted.invoke(c)],
      ["create", "StartCodeInterpreterSession", "put", `${at}/sessions/start`, (c) => sessions.start(c)],
      ["get", "GetCodeInterpreterSession", "get", `${at}/sessions/get`, (c) => sessions.get(c)],
      ["list", "ListCodeInterpreterSessions", "post", `${at}/sessions/list`, (c) => sessions.list(c)],
      ["delete", "StopCodeInterpreterSession", "put", `${at}/sessions/stop`, (c) => sessions.stop(c)],
      ["delete", "StopRuntimeSession", "post", "/runtimes/:arn/stopruntimesession", (c) => hosted.stop(c)],
      ["create-runtime", "CreateAgentRuntime", "put", "/runtimes/", (c) => runtimes.create(c)],
      ["list-runtimes", "ListAgentRuntimes", "post", "/runtimes/", (c) => runtimes.list(c)],
      ["get-runtime", "GetAgentRuntime", "get", "/runtimes/:id/", (c) => runtimes.get(c)],
      ["update-runtime", "UpdateAgentRuntime", "put", "/runtimes/:id/", (c) => runtimes.update(c)],
      ["delete-runtime", "DeleteAgentRuntime", "delete", "/runtimes/:id/", (c) => runtimes.delete(c)],
      ["get-endpoint", "GetAgentRuntimeEndpoint", "get", defaultEndpoint, (c) => runtimes.getEndpoint(c)],
      ["create-interpreter", "CreateCodeInterpreter", "put", "/code-interpreters", (c) => interpreters.create(c)],
      ["list-interpreters", "ListCodeInterpreters", "post", "/code-interpreters", (c) => interpreters.list(c)],
      ["get-interpreter", "GetCodeInterpreter", "get", "/code-interpreters/:id", (c) => interpreters.get(c)],
      [
        "delete-interpreter",
        "DeleteCodeInterpreter",
        "delete",
        "/code-interpreters/:id",
        (c) => interpreters.delete(c),
      ],
    ];
    return rows.map(([operation, action, method, path, handle]) => ({
      operation,
      handler: http[method](`*${path}`, account.guard(action, handle)),
    }));
  }

  refusal(status: 429 | 500 | 503): Response {
    if (status === 429) return throttled().toResponse();
    if (status === 500) return new AwsException("InternalServerException", "An internal error occurred").toResponse();
    // From a load balancer, which knows nothing of the API.
    return new Response("<html><h1>503 Service Unavailable</h1></html>", {
      status,
      headers: { "content-type": "text/html" },
    });
  }

  options(endpoint: string): object {
    const common = { runtime: this.#runtime, endpoint, region: REGION, credentials: { ...CREDENTIALS } };
    return this.#runtime === "agent-runtime" ? { ...common, runtimeArn: this.runtimes.provided.arn } : common;
  }

  sandboxIds(): string[] {
    return [...this.#sessions.live().map((session) => session.id), ...this.#runtimeSessions.ids()];
  }

  async replace(sandboxId: string): Promise<void> {
    if (!this.sandboxIds().includes(sandboxId)) {
      throw new SandboxError("NOT_FOUND", `The emulator has no live sandbox ${sandboxId}.`, { effect: "none" });
    }
    const session = this.#sessions.live().find(({ id }) => id === sandboxId);
    await (session ? this.#sessions.replace(session) : this.#runtimeSessions.replace(sandboxId));
  }

  close(): Promise<void> {
    return this.#machines.close();
  }
}
