import type { Call, Interceptor } from "./call.ts";
import { type Fault, faults } from "./faults.ts";

export type { Call, Interceptor };

export interface Aim {
  /** Default 1. */
  readonly times?: number;
}

interface Rule {
  readonly operations: readonly string[];
  readonly name: string;
  readonly interceptor: Interceptor;
  times: number;
}

export const ALWAYS: Aim = { times: Number.POSITIVE_INFINITY };

/** What passes between the core and the driver during one case: it keeps a record, and breaks what it is told to. */
export class Wire {
  readonly calls: (Call & { readonly at: number; readonly fault: string | undefined })[] = [];
  #rules: Rule[] = [];

  /** `operations` are separated by spaces; "*" is all of them. The earliest rule that fits a call applies. */
  inject(operations: string, fault: Fault | Interceptor, { times = 1 }: Aim = {}): void {
    const [name, interceptor] = typeof fault === "string" ? [fault, faults[fault]] : ["intercepted", fault];
    this.#rules.push({ operations: operations.split(" "), name, interceptor, times });
  }

  /** Lifts every fault. */
  mend(): void {
    this.#rules = [];
  }

  recorded(operations: string): Call[] {
    return this.calls.filter((call) => fits(operations.split(" "), call));
  }

  count(operations: string): number {
    return this.recorded(operations).length;
  }

  /** How many calls met a fault. A case checks this, lest it pass with its fault unused. */
  get hits(): number {
    return this.calls.filter((call) => call.fault).length;
  }

  /** Delivers recorded calls now, as a relay does that held a request back or sends it again. */
  async deliver(which: string | readonly Call[]): Promise<void> {
    const calls = typeof which === "string" ? this.recorded(which) : which;
    for (const call of calls) await call.send(AbortSignal.timeout(60_000));
  }

  async carry(call: Call): Promise<unknown> {
    const rule = this.#rules.find((each) => each.times > 0 && fits(each.operations, call));
    if (rule) rule.times--;
    this.calls.push({ ...call, at: performance.now(), fault: rule?.name });
    return rule ? rule.interceptor(call) : call.send();
  }

  /** Such as "start (drop-reply), resolve, poll x3". */
  toString(): string {
    const runs: { text: string; times: number }[] = [];
    for (const { operation, fault } of this.calls) {
      const text = fault ? `${operation} (${fault})` : operation;
      const last = runs.at(-1);
      if (last?.text === text) last.times++;
      else runs.push({ text, times: 1 });
    }
    const shown = runs.slice(-60).map(({ text, times }) => (times > 1 ? `${text} x${times}` : text));
    return `${runs.length > 60 ? "..., " : ""}${shown.join(", ") || "none"}`;
  }
}

function fits(operations: readonly string[], call: Call): boolean {
  return operations.includes("*") || operations.includes(call.operation);
}
