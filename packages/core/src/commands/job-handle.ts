import * as z from "zod/mini";
import type { ReadPlan } from "../guest/guest.ts";
import { parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { CommandHost } from "./commands.ts";
import { decodeCursor, encodeCursor } from "./cursor.ts";
import { follow, warnOfSurvivors } from "./follow.ts";
import type { Job } from "./job.ts";
import { DEFAULT_OUTPUT_BYTES } from "./job-spec.ts";
import { LineSplitter } from "./lines.ts";
import { chunksOf, eventsOf, type JobPage, resultOf, UNTIL_OUTPUT, untilEnd } from "./output.ts";
import { waitFor } from "./wait-for.ts";

const readFields = { signal: z.optional(schemas.signal), cursor: z.optional(z.string("must be a string")) };
const readOptions = z.strictObject(readFields);
const pollOptions = z.strictObject({
  ...readFields,
  waitMs: z.optional(z.union([z.literal(0), schemas.durationMs], "must be a number of milliseconds")),
});

export function jobHandle(host: CommandHost, id: string, maxOutputBytes = DEFAULT_OUTPUT_BYTES): Job {
  const { jobs } = host.guest;
  const pages = (plan: ReadPlan, signal: AbortSignal | undefined, cursor?: string): AsyncIterable<JobPage> =>
    follow(host, id, decodeCursor(id, cursor), plan, signal);
  return {
    id,
    async *output(options = {}) {
      const { signal, cursor } = parseInput(readOptions, options, "options");
      yield* eventsOf(pages(UNTIL_OUTPUT, signal, cursor));
    },
    async *lines(options) {
      const splitter = new LineSplitter();
      for await (const { pieces } of pages(UNTIL_OUTPUT, schemas.signalOf(options))) {
        for (const piece of pieces) yield* splitter.add(piece);
      }
      yield* splitter.unfinished();
    },
    async poll(options = {}) {
      const { signal, cursor, waitMs = 0 } = parseInput(pollOptions, options, "options");
      const page = await jobs.read(id, decodeCursor(id, cursor), { waitMs, until: "output" }, signal);
      warnOfSurvivors(host, page.end);
      return {
        chunks: chunksOf({ ...page, jobId: id }),
        cursor: encodeCursor(id, page.next),
        ...(page.end && { end: page.end }),
      };
    },
    async wait(options) {
      return resultOf(pages(untilEnd(maxOutputBytes), schemas.signalOf(options)), maxOutputBytes);
    },
    async waitFor(condition, options) {
      await waitFor(host, id, parseInput(schemas.waitCondition, condition, "condition"), schemas.signalOf(options));
    },
    async write(data, options) {
      const content = parseInput(schemas.content, data, "data");
      await jobs.write(id, typeof content === "string" ? Buffer.from(content) : content, schemas.signalOf(options));
    },
    async closeStdin(options) {
      await jobs.write(id, null, schemas.signalOf(options));
    },
    async cancel(options) {
      const end = await jobs.cancel(id, "end", schemas.signalOf(options));
      warnOfSurvivors(host, end);
      return end;
    },
  };
}
