import { randomBytes } from "node:crypto";
import { ACCOUNT_ID, type Account, type Call, REGION } from "../account.ts";
import { AwsException, validateJson } from "../protocol/exception.ts";
import { pageOf } from "../protocol/page.ts";
import { createInput, describeSettings, type RuntimeSettings, updateInput } from "./configuration.ts";
import { Endpoint } from "./endpoint.ts";

export interface Runtime {
  readonly id: string;
  readonly name: string;
  readonly arn: string;
  readonly clientToken: string | undefined;
  /** Each of the passing states lasts until it has been read once. */
  status: "CREATING" | "UPDATING" | "READY" | "DELETING";
  version: number;
  settings: RuntimeSettings;
  readonly endpoint: Endpoint;
}

/** The control plane's runtimes. Whatever image one names, its machines run sandport's agent. */
export class Runtimes {
  /** Ready from the start, for `emulator.options`. */
  readonly provided: Runtime;
  readonly #account: Account;
  readonly #runtimes = new Map<string, Runtime>();

  constructor(account: Account) {
    this.#account = account;
    const settings = updateInput.parse({
      agentRuntimeArtifact: {
        containerConfiguration: { containerUri: `${ACCOUNT_ID}.dkr.ecr.${REGION}.amazonaws.com/emulated` },
      },
      roleArn: `arn:aws:iam::${ACCOUNT_ID}:role/emulated`,
      networkConfiguration: { networkMode: "PUBLIC" },
      protocolConfiguration: { serverProtocol: "HTTP", port: 11_080 },
      environmentVariables: { SANDPORT_AGENT_PORT: "11080" },
      metadataConfiguration: { requireMMDSV2: true },
    });
    this.provided = this.#add({ id: "emulated-0000000000", name: "emulated", clientToken: undefined, settings });
    this.#becomeReady(this.provided, false);
  }

  byArn(arn: string | undefined): Runtime {
    const runtime = this.#runtimes.get(arn?.split("/")[1] ?? "");
    if (runtime?.endpoint.live && runtime.arn === arn) return runtime;
    throw new AwsException("ResourceNotFoundException", `No endpoint or agent found for agent '${arn}'`);
  }

  create({ body }: Call): Response {
    const { agentRuntimeName: name, clientToken, ...given } = validateJson(createInput, body);
    const holder = [...this.#runtimes.values()].find((runtime) => runtime.name === name);
    if (holder && clientToken && holder.clientToken === clientToken) return accepted(holder);
    if (holder) throw new AwsException("ConflictException", `An agent with the name ${name} already exists`);
    const metadataConfiguration = { requireMMDSV2: this.#account.switches.newRuntimes === "have-mmds-v2" };
    const id = `${name}-${randomBytes(5).toString("hex")}`;
    return accepted(this.#add({ id, name, clientToken, settings: { ...given, metadataConfiguration } }));
  }

  get({ params }: Call): Response {
    const runtime = this.#byId(params.id);
    const response = Response.json({ ...describeSettings(runtime.settings), ...summaryOf(runtime) });
    if (runtime.status === "DELETING") this.#runtimes.delete(runtime.id);
    else if (runtime.status !== "READY") this.#becomeReady(runtime, this.#account.switches.endpoint === "lags");
    return response;
  }

  getEndpoint({ params }: Call): Response {
    return Response.json(this.#byId(params.id).endpoint.describe());
  }

  list({ params }: Call): Response {
    return pageOf("agentRuntimes", [...this.#runtimes.values()].map(summaryOf), params.nextToken);
  }

  /** Replaces the whole configuration: what is left out is lost. */
  update({ params, body }: Call): Response {
    const { clientToken: _, ...settings } = validateJson(updateInput, body);
    const runtime = this.#settled(params.id);
    return accepted(Object.assign(runtime, { settings, status: "UPDATING", version: runtime.version + 1 }));
  }

  delete({ params }: Call): Response {
    return accepted(Object.assign(this.#settled(params.id), { status: "DELETING" }));
  }

  #becomeReady(runtime: Runtime, endpointLags: boolean): void {
    runtime.status = "READY";
    runtime.endpoint.moveTo({ version: runtime.version, settings: runtime.settings }, endpointLags);
  }

  #add(fields: Pick<Runtime, "id" | "name" | "clientToken" | "settings">): Runtime {
    const arn = `arn:aws:bedrock-agentcore:${REGION}:${ACCOUNT_ID}:runtime/${fields.id}`;
    const runtime: Runtime = { ...fields, arn, status: "CREATING", version: 1, endpoint: new Endpoint() };
    this.#runtimes.set(runtime.id, runtime);
    return runtime;
  }

  #byId(id = ""): Runtime {
    const runtime = this.#runtimes.get(id);
    if (!runtime) throw new AwsException("ResourceNotFoundException", `Agent ${id} was not found`);
    return runtime;
  }

  #settled(id: string | undefined): Runtime {
    const runtime = this.#byId(id);
    if (runtime.status !== "READY") throw new AwsException("ConflictException", `The agent is ${runtime.status}`);
    if (runtime.endpoint.isMoving) throw new AwsException("ConflictException", "The agent's endpoint is not ready");
    return runtime;
  }
}

function summaryOf({ id, name, arn, status, version, settings }: Runtime): object {
  const names = { agentRuntimeId: id, agentRuntimeName: name, agentRuntimeArn: arn };
  return { ...names, agentRuntimeVersion: String(version), status, description: settings.description };
}

const accepted = (runtime: Runtime): Response => Response.json(summaryOf(runtime), { status: 202 });
