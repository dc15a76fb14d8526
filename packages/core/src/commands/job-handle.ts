import * as z from "zod/mini";
import type { Job } from "../api/job.ts";
import { parseInput } from "../api/parse-input.ts";
import * as schemas from "../api/schemas.ts";
import type { ReadPlan } from "../driver/guest.ts";
import { decodeCursor, encodeCursor } from "../formats/cursor.ts";
import { follow, warnOfSurvivors } from "./follow.ts";
import type { CommandHost } from "./host.ts";
import { InputQueue } from "./input-queue.ts";
import { DEFAULT_OUTPUT_BYTES } from "./job-spec.ts";
import { LineSplitter } from "./lines.ts";
import { chunksOf, eventsOf, Gaps, type JobPage, resultOf, UNTIL_OUTPUT, untilEnd } from "./output.ts";
import { beyondGuest, signalName, terminalSize } from "./terminal.ts";
import { waitFor } from "./wait-for.ts";

const readFields = { signal: z.optional(schemas.signal), cursor: z.optional(z.string("must be a string")) };
const readOptions = z.strictObject(readFields);
const pollOptions = z.strictObject({
  ...readFields,
  waitMs: z.optional(z.union([z.literal(0), schemas.durationMs], "must be a number of milliseconds")),
});

export function jobHandle(host: CommandHost, id: string, maxOutputBytes = DEFAULT_OUTPUT_BYTES): Job {
  const { jobs } = host.guest;
  const input = new InputQueue();
  const inTurn = async (options: unknown, send: (signal: AbortSignal | undefined) => Promise<void>): Promise<void> => {
    const signal = schemas.signalOf(options);
    await input.add(() => send(signal), signal);
  };
  const polled = new Gaps();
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
      const end = polled.endOf(page);
      return {
        chunks: chunksOf({ ...page, jobId: id }),
        cursor: encodeCursor(id, page.next),
        ...(end && { end }),
      };
    },
    async wait(options) {
      return resultOf(pages(untilEnd(maxOutputBytes), schemas.signalOf(options)), maxOutputBytes);
    },
    async waitFor(condition, options) {
      await waitFor(host, id, parseInput(schemas.waitCondition, condition, "condition"), schemas.signalOf(options));
    },
    async write(data, options) {
      // A copy, since the caller may use its buffer again while this waits for its turn.
      const bytes = Buffer.from(parseInput(schemas.content, data, "data"));
      await inTurn(options, (signal) => jobs.write(id, bytes, signal));
    },
    closeStdin: (options) => inTurn(options, (signal) => jobs.write(id, null, signal)),
    async resize(size, options) {
      const parsed = parseInput(terminalSize, size, "size");
      await inTurn(options, (signal) => jobs.resize?.(id, parsed, signal) ?? beyondGuest("resize()"));
    },
    async signal(name, options) {
      const parsed = parseInput(signalName, name, "name");
      await inTurn(options, (signal) => jobs.signal?.(id, parsed, signal) ?? beyondGuest("signal()"));
    },
    async cancel(options) {
      const end = await jobs.cancel(id, "end", schemas.signalOf(options));
      warnOfSurvivors(host, end);
      return end;
    },
  };
}
