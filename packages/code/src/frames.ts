// What a server writes to a cell's job: one JSON object a line. A sandbox keeps its server, so frames may only be added.
// A cell's own output never touches that stream. It goes to pipes that the server reads, and arrives here as base64.
import * as z from "zod/mini";

export const frame = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["stdout", "stderr"]), data: z.string() }),
  z.object({ type: z.enum(["display", "value"]), data: z.record(z.string(), z.string()) }),
  z.object({ type: z.literal("error"), name: z.string(), message: z.string(), traceback: z.string() }),
  z.object({ type: z.enum(["truncated", "timed-out", "done"]) }),
  // In place of "done". `how` is such as "exit code 3" or "SIGKILL".
  z.object({ type: z.literal("ended"), how: z.string() }),
]);

export type Frame = z.infer<typeof frame>;
