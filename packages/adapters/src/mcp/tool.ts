import type { McpServer, StandardSchemaWithJSON, ToolAnnotations } from "@modelcontextprotocol/server";
import { type Sandbox, SandboxError } from "@sandport/core";
import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { describeFailure } from "../model/failures.ts";
import type { Image } from "./images.ts";
import type { LazySandbox } from "./lazy-sandbox.ts";

export interface Reply {
  text: string;
  images?: Image[];
  isError?: boolean;
}

interface Tool<Input> {
  name: string;
  description: string;
  input: z.ZodMiniType<Input>;
  /** What the model is warned of when a call's outcome is unknown. */
  action: "command" | "change" | "read";
  call(sandbox: Sandbox, input: Input, signal: AbortSignal): Promise<Reply>;
}

export type AddTool = <Input>(tool: Tool<Input>) => void;

export function described<T extends z.ZodMiniType>(schema: T, description: string): T {
  z.globalRegistry.add(schema, { description });
  return schema;
}

export const pathField = (): z.ZodMiniString =>
  described(z.string(), "Absolute, or relative to the folder that commands start in.");

export const timeoutField = (): z.ZodMiniOptional<z.ZodMiniNumber> =>
  z.optional(described(z.number().check(z.positive()), "Stop it after this long."));

export const toMs = (seconds: number): number => Math.ceil(seconds * 1000);

export function toolAdder(server: McpServer, sandbox: LazySandbox): AddTool {
  return ({ name, description, input, action, call }) => {
    const annotations: ToolAnnotations = { readOnlyHint: action === "read" };
    server.registerTool(name, { description, annotations, inputSchema: forProtocol(input) }, async (args, context) => {
      const {
        text,
        images = [],
        isError = false,
      } = await sandbox
        .use((box) => call(box, args, context.mcpReq.signal))
        .catch((error: unknown): Reply => {
          if (!SandboxError.is(error)) throw error;
          const reason = action === "read" ? error.message : describeFailure(error, action);
          const inDoubt = error.jobId !== undefined && error.effect !== "none";
          return { text: inDoubt ? `${reason} To find out, poll job ${error.jobId}.` : reason, isError: true };
        });
      return {
        content: [{ type: "text", text }, ...images.map((image) => ({ type: "image" as const, ...image }))],
        isError,
      };
    });
  };
}

/** zod/mini leaves out the two things that the protocol wants: a JSON Schema, and messages that name the problem. */
function forProtocol<Input>(schema: z.ZodMiniType<Input>): StandardSchemaWithJSON<unknown, Input> {
  const toJson = (): Record<string, unknown> => z.toJSONSchema(schema, { io: "input" });
  return {
    "~standard": {
      version: 1,
      vendor: "sandport",
      jsonSchema: { input: toJson, output: toJson },
      validate(value) {
        const parsed = schema.safeParse(value, { error: english().localeError });
        return parsed.success ? { value: parsed.data } : { issues: parsed.error.issues };
      },
    },
  };
}
