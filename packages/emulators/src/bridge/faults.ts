import { createHash } from "node:crypto";
import { parseInput } from "@sandport/core/internal";
import * as z from "zod/mini";

export interface LoggedRequest {
  operation: string;
  method: string;
  path: string;
}

export type Fault =
  /** The connection is reset, and the service never sees the request. */
  | "drop-request"
  /** The service acts, and then the connection is reset. */
  | "drop-reply"
  /** The service acts, and the connection closes halfway through the reply. */
  | "cut-reply"
  /** The service acts, and its reply arrives whole but does not decode. */
  | "garble-reply"
  /** The connection is reset, and the service sees the request after the next one, or after a second. */
  | "late-request"
  /** The service sees the request twice, and the caller gets the second reply. */
  | "duplicate-request"
  /** No reply comes, and the service never sees the request. */
  | "hang"
  /** A status is answered in the cloud's own words, without the service acting. */
  | 429
  | 500
  | 503;

export const FAULTS: readonly Fault[] = [
  "drop-request",
  "drop-reply",
  "cut-reply",
  "garble-reply",
  "late-request",
  "duplicate-request",
  "hang",
  429,
  500,
  503,
];

export type FaultPicker = (request: LoggedRequest) => Fault | undefined;

/** Gives about `rate` of all requests one of `faults`. One seed always gives the same sequence. */
export function seededFaults(options: { seed: number; rate: number; faults?: readonly Fault[] }): FaultPicker {
  const { seed, rate, faults = FAULTS } = options;
  let draws = 0;
  return () => {
    const random = createHash("sha256").update(`${seed}:${draws++}`).digest();
    return random.readUInt32BE(0) / 2 ** 32 < rate ? faults[random.readUInt32BE(4) % faults.length] : undefined;
  };
}

/** The faults that are still to come. Injected ones go first, oldest first. */
export class FaultPlan {
  picker: FaultPicker | undefined;
  readonly #operations: readonly string[];
  #injected: { fault: Fault; operation: string | undefined; left: number }[] = [];

  constructor(operations: readonly string[]) {
    this.#operations = [...new Set(operations)];
  }

  inject(fault: unknown, options: unknown = {}): void {
    const isCount = (times: number): boolean => times >= 1 && times === Math.floor(times);
    const schema = z.strictObject({
      operation: z.optional(z.enum(this.#operations, `must be one of ${this.#operations.join(", ")}`)),
      times: z.optional(z.custom<number>((times) => isCount(times as number), "must be a whole number above zero")),
    });
    const known = parseInput(z.literal(FAULTS, `must be one of ${FAULTS.join(", ")}`), fault, "fault");
    const { operation, times = 1 } = parseInput(schema, options, "options");
    this.#injected.push({ fault: known, operation, left: times });
  }

  clear(): void {
    this.#injected = [];
  }

  take(request: LoggedRequest): Fault | undefined {
    const next = this.#injected.find(({ operation = request.operation }) => operation === request.operation);
    if (!next) return this.picker?.(request);
    if (--next.left === 0) this.#injected.splice(this.#injected.indexOf(next), 1);
    return next.fault;
  }
}
