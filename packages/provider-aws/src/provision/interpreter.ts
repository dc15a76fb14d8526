import { SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import { type ControlPlane, unlessMissing } from "./control-plane.ts";
import type { ProvisionAwsOptions } from "./options.ts";
import {
  DESCRIPTION,
  type Outcome,
  type Resource,
  requireGone,
  requireOwn,
  requireReady,
  settled,
} from "./resource.ts";

const summary = z.object({ codeInterpreterId: z.string(), name: z.optional(z.string()), status: z.string() });
const page = z.object({ codeInterpreterSummaries: z.array(summary), nextToken: z.optional(z.string()) });
const described = z.extend(summary, { codeInterpreterArn: z.string(), executionRoleArn: z.optional(z.string()) });

type Interpreter = Resource & z.infer<typeof described>;

/** An interpreter like the built-in one, but with internet access. AWS has no call that changes one. */
export async function provisionInterpreter(
  api: ControlPlane,
  name: string,
  options: ProvisionAwsOptions,
): Promise<Outcome> {
  const { destroy, dryRun, roleArn } = options;
  const id = await findId(api, name);
  const found = id === undefined ? undefined : await settledInterpreter(api, id, options);
  requireOwn("code interpreter", name, found);
  if (found?.status === "READY" && !destroy) {
    if (!roleArn || roleArn === found.executionRoleArn) return { action: "none", arn: found.codeInterpreterArn };
    const message = `Code interpreter ${name} lacks that role, and AWS cannot change one. Destroy it first, or choose another name.`;
    throw new SandboxError("CONFLICT", message, { effect: "none" });
  }
  if (destroy && !found) return { action: "none" };
  if (dryRun) return destroy ? { action: "delete", arn: found?.codeInterpreterArn } : { action: "create" };
  // One that failed holds its name until it is deleted.
  if (found) await remove(api, found.codeInterpreterId, options);
  return destroy ? { action: "delete" } : { action: "create", arn: await create(api, name, options) };
}

async function findId(api: ControlPlane, name: string): Promise<string | undefined> {
  const interpreters = await api.list(async (nextToken) => {
    const reply = await api.read("ListCodeInterpreters", page, ({ sdk, client }, request) =>
      client.send(new sdk.ListCodeInterpretersCommand({ type: "CUSTOM", nextToken }), request),
    );
    return { items: reply.codeInterpreterSummaries, next: reply.nextToken };
  });
  return interpreters.find((each) => each.name === name && each.status !== "DELETED")?.codeInterpreterId;
}

async function create(api: ControlPlane, name: string, options: ProvisionAwsOptions): Promise<string> {
  const settings = {
    name,
    description: DESCRIPTION,
    executionRoleArn: options.roleArn,
    networkConfiguration: { networkMode: "PUBLIC" },
  } as const;
  const { codeInterpreterId: id } = await api.write("CreateCodeInterpreter", summary, ({ sdk, client }, request) =>
    client.send(new sdk.CreateCodeInterpreterCommand(settings), request),
  );
  return requireReady(`Code interpreter ${id}`, await settledInterpreter(api, id, options)).codeInterpreterArn;
}

async function remove(api: ControlPlane, codeInterpreterId: string, options: ProvisionAwsOptions): Promise<void> {
  await unlessMissing(
    api.write("DeleteCodeInterpreter", z.object({}), ({ sdk, client }, request) =>
      client.send(new sdk.DeleteCodeInterpreterCommand({ codeInterpreterId }), request),
    ),
  );
  requireGone(`Code interpreter ${codeInterpreterId}`, await settledInterpreter(api, codeInterpreterId, options));
}

function settledInterpreter(
  api: ControlPlane,
  codeInterpreterId: string,
  options: ProvisionAwsOptions,
): Promise<Interpreter | undefined> {
  const get = async (): Promise<Interpreter | undefined> => {
    const found = await unlessMissing(
      api.read("GetCodeInterpreter", described, ({ sdk, client }, request) =>
        client.send(new sdk.GetCodeInterpreterCommand({ codeInterpreterId }), request),
      ),
    );
    return found?.status === "DELETED" ? undefined : found;
  };
  return settled(`Code interpreter ${codeInterpreterId}`, get, options);
}
