import * as z from "zod/mini";

/** What a client tells its timer, one JSON value a line. */
export const timerNews = z.discriminatedUnion("is", [
  /** `dueAt` is the soonest that the sandbox may have to end. */
  z.object({ is: z.literal("coming"), token: z.string(), dueAt: z.number() }),
  z.object({ is: z.literal("made"), token: z.string(), id: z.string() }),
  z.object({ is: z.literal("refused"), token: z.string() }),
  z.object({ is: z.literal("deleted"), id: z.string() }),
]);
export type TimerNews = z.infer<typeof timerNews>;
