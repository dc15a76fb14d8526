import * as z from "zod/mini";
import type { AwsSwitches } from "../switches.ts";

const command = z.object({ command: z.string().check(z.minLength(1)) });
const file = z.object({ path: z.string(), text: z.optional(z.string()), blob: z.optional(z.string()) });

/** The tools that sandport uses. */
export const toolCall = z.discriminatedUnion("name", [
  z.object({ name: z.literal("executeCommand"), arguments: command }),
  z.object({ name: z.literal("startCommandExecution"), arguments: command }),
  z.object({ name: z.literal("writeFiles"), arguments: z.object({ content: z.array(file) }) }),
  z.object({ name: z.literal("readFiles"), arguments: z.object({ paths: z.array(z.string()) }) }),
]);

export type FileToWrite = z.infer<typeof file>;

/** What the emulator sends its tool server. The answer is the payload of one `result` event on each line. */
export interface ToolRequest {
  readonly call: z.infer<typeof toolCall>;
  readonly switches: AwsSwitches;
}
