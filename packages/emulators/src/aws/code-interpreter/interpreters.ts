import { randomBytes } from "node:crypto";
import * as z from "zod/mini";
import { ACCOUNT_ID, type Call, REGION } from "../account.ts";
import { AwsException, clientToken, validateJson } from "../protocol/exception.ts";
import { pageOf } from "../protocol/page.ts";

const createInput = z.object({
  name: z.string().check(z.regex(/^[a-zA-Z]\w{0,47}$/)),
  description: z.optional(z.string()),
  executionRoleArn: z.optional(z.string().check(z.regex(/^arn:aws:iam::\d{12}:role\/.+$/))),
  networkConfiguration: z.object({ networkMode: z.enum(["PUBLIC", "SANDBOX", "VPC"]) }),
  clientToken,
});

export interface Interpreter extends z.infer<typeof createInput> {
  readonly codeInterpreterId: string;
  readonly codeInterpreterArn: string;
  /** Each of the passing states lasts until it has been read once. A deleted one stays listed. */
  status: "CREATING" | "CREATE_FAILED" | "READY" | "DELETING" | "DELETED";
}

/** The control plane's custom interpreters. Their network setting is stored, and not enforced. */
export class Interpreters {
  readonly all: Interpreter[] = [];

  create({ body }: Call): Response {
    const given = validateJson(createInput, body);
    const holder = this.all.find(({ name, status }) => name === given.name && status !== "DELETED");
    if (holder && given.clientToken && holder.clientToken === given.clientToken) return accepted(holder);
    if (holder) throw new AwsException("ConflictException", `A code interpreter named ${given.name} already exists`);
    const id = `${given.name}-${randomBytes(5).toString("hex")}`;
    const arn = `arn:aws:bedrock-agentcore:${REGION}:${ACCOUNT_ID}:code-interpreter-custom/${id}`;
    const interpreter: Interpreter = { ...given, codeInterpreterId: id, codeInterpreterArn: arn, status: "CREATING" };
    this.all.push(interpreter);
    return accepted(interpreter);
  }

  get({ params }: Call): Response {
    const interpreter = this.#byId(params.id);
    const response = Response.json({ ...interpreter, clientToken: undefined });
    if (interpreter.status === "CREATING") interpreter.status = "READY";
    if (interpreter.status === "DELETING") interpreter.status = "DELETED";
    return response;
  }

  list({ params }: Call): Response {
    return pageOf("codeInterpreterSummaries", this.all.map(summaryOf), params.nextToken);
  }

  delete({ params }: Call): Response {
    return accepted(Object.assign(this.#byId(params.id), { status: "DELETING" }));
  }

  #byId(id: string | undefined): Interpreter {
    const interpreter = this.all.find(({ codeInterpreterId }) => codeInterpreterId === id);
    if (!interpreter) throw new AwsException("ResourceNotFoundException", `Code interpreter ${id} not found`);
    return interpreter;
  }
}

function summaryOf({ codeInterpreterId, codeInterpreterArn, name, status }: Interpreter): object {
  return { codeInterpreterId, codeInterpreterArn, name, status };
}

const accepted = (interpreter: Interpreter): Response => Response.json(summaryOf(interpreter), { status: 202 });
