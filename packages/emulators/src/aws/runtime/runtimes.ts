import { randomBytes } from "node:crypto";
import * as z from "zod/mini";
import { ACCOUNT_ID, type Account, type Call, REGION } from "../account.ts";
import { AwsException, clientToken, validateJson } from "../protocol/exception.ts";

const PAGE_SIZE = 10;
const seconds = (fallback: number) => z._default(z.int().check(z.gte(60), z.lte(28_800)), fallback);
const ECR_IMAGE = /^\d{12}\.dkr\.ecr\.[a-z0-9-]+\.amazonaws\.com\/[\w./-]+(:[\w.-]+|@sha256:[0-9a-f]{64})?$/;

const configuration = z.object({
  agentRuntimeArtifact: z.object({
    containerConfiguration: z.object({ containerUri: z.string().check(z.regex(ECR_IMAGE)) }),
  }),
  roleArn: z.string().check(z.regex(/^arn:aws:iam::\d{12}:role\/.+$/)),
  networkConfiguration: z.looseObject({ networkMode: z.enum(["PUBLIC", "VPC"]) }),
  protocolConfiguration: z.optional(z.object({ serverProtocol: z.literal("HTTP") })),
  lifecycleConfiguration: z.prefault(
    z.object({ idleRuntimeSessionTimeout: seconds(900), maxLifetime: seconds(28_800) }),
    {},
  ),
  description: z.optional(z.string()),
  environmentVariables: z.optional(z.record(z.string(), z.string())),
});
const createInput = z.extend(configuration, {
  agentRuntimeName: z.string().check(z.regex(/^[a-zA-Z]\w{0,47}$/)),
  clientToken,
});
const updateInput = z.extend(configuration, {
  metadataConfiguration: z.optional(z.object({ requireMMDSV2: z.boolean() })),
  clientToken,
});

export interface Runtime {
  readonly id: string;
  readonly name: string;
  readonly arn: string;
  readonly clientToken: string | undefined;
  /** Each of the passing states lasts until it has been read once. */
  status: "CREATING" | "UPDATING" | "READY" | "DELETING";
  version: number;
  settings: Omit<z.infer<typeof updateInput>, "clientToken">;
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
      metadataConfiguration: { requireMMDSV2: true },
    });
    this.provided = this.#add({ id: "emulated-0000000000", name: "emulated", clientToken: undefined, settings });
    this.provided.status = "READY";
  }

  byArn(arn: string | undefined): Runtime {
    const runtime = this.#runtimes.get(arn?.split("/")[1] ?? "");
    if (runtime && runtime.arn === arn) return runtime;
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
    const response = Response.json({ ...runtime.settings, ...summaryOf(runtime) });
    if (runtime.status === "DELETING") this.#runtimes.delete(runtime.id);
    else runtime.status = "READY";
    return response;
  }

  list({ params }: Call): Response {
    const start = Number(params.nextToken ?? 0);
    const page = [...this.#runtimes.values()].slice(start, start + PAGE_SIZE);
    const nextToken = start + PAGE_SIZE < this.#runtimes.size ? String(start + PAGE_SIZE) : undefined;
    return Response.json({ agentRuntimes: page.map(summaryOf), nextToken });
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

  #add(fields: Pick<Runtime, "id" | "name" | "clientToken" | "settings">): Runtime {
    const arn = `arn:aws:bedrock-agentcore:${REGION}:${ACCOUNT_ID}:runtime/${fields.id}`;
    const runtime: Runtime = { ...fields, arn, status: "CREATING", version: 1 };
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
    return runtime;
  }
}

function summaryOf({ id, name, arn, status, version, settings }: Runtime): object {
  const names = { agentRuntimeId: id, agentRuntimeName: name, agentRuntimeArn: arn };
  return { ...names, agentRuntimeVersion: String(version), status, description: settings.description };
}

const accepted = (runtime: Runtime): Response => Response.json(summaryOf(runtime), { status: 202 });
