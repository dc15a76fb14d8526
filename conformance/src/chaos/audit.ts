import type { SandboxError } from "@sandport/core";
import type { Echo } from "./echoes.ts";
import type { Outcome } from "./orders.ts";

export interface Creation {
  readonly token: string | undefined;
  readonly aborted: boolean;
  readonly id: string | undefined;
  readonly error: SandboxError | undefined;
  readonly terminateFailed?: boolean | undefined;
}

/** What is true, whatever callers were told. */
export interface Facts {
  readonly executions: ReadonlyMap<string, number>;
  /** The sandboxes that the emulator still has. */
  readonly left: readonly { id: string; label: string | undefined }[];
}

export interface Tally {
  readonly calls: number;
  readonly succeeded: number;
  /** Errors whose effect is "unknown". */
  readonly unknown: number;
  /** Every error, by its code. */
  readonly errors: Readonly<Record<string, { count: number; firstMessage: string | undefined }>>;
}

export interface Audit {
  /** "faults" met faults on the wire alone; "upset" also an abort, a killed client or a replaced machine. */
  readonly commands: { readonly faults: Tally; readonly upset: Tally };
  readonly creates: { readonly faults: Tally; readonly upset: Tally };
  readonly echoes: Readonly<Record<Echo["way"], Tally & { readonly bytes: number }>>;
  /** Sandboxes that are left, and whose callers were told that they might be. */
  readonly leftAndTold: number;
  /** Each must be empty. */
  readonly violations: Readonly<
    Record<"ranTwice" | "wrongResult" | "falseNone" | "leftUntold" | "wrongBytes", string[]>
  >;
}

export interface Report extends Audit {
  readonly runtime: string;
  readonly seed: number;
  readonly seconds: number;
  readonly requests: number;
  readonly faults: number;
  /** Sandboxes that were left as the last call ended, with the provider still looking for them. */
  readonly leftAtFirst: number;
}

/** With faults alone, fewer than this share of commands may end unknown. */
const UNKNOWN_SHARE = 0.001;

export function passes({ violations, commands: { faults }, echoes }: Audit): boolean {
  const rare = (count: number, calls: number): boolean => count < Math.max(calls * UNKNOWN_SHARE, 1);
  return (
    Object.values(violations).flat().length === 0 &&
    rare(faults.unknown, faults.calls) &&
    Object.values(echoes).every(({ calls, succeeded }) => rare(calls - succeeded, calls))
  );
}

export function audit(
  outcomes: readonly Outcome[],
  creations: readonly Creation[],
  { executions, left }: Facts,
  echoes: readonly Echo[] = [],
): Audit {
  const ran = ({ order }: Outcome): number => executions.get(order.name) ?? 0;
  const those = (fits: (outcome: Outcome) => boolean): string[] =>
    outcomes
      .filter(fits)
      .map((one) => `${one.order.name} ran ${ran(one)}x: ${JSON.stringify({ ...one, order: one.order.style })}`);
  const makerOf = (label: string | undefined): Creation | undefined =>
    creations.find(({ token }) => token && label?.includes(token));
  const untold = left.filter(({ id, label }) => !wasTold(makerOf(label), id));
  const commandTally = (upset: boolean): Tally =>
    tally(outcomes.filter((one) => (one.upset !== "none") === upset).map(({ told }) => told));
  const createTally = (upset: boolean): Tally =>
    tally(
      creations
        .filter(({ aborted }) => aborted === upset)
        .map(({ error }) =>
          error ? { is: "error", code: error.code, effect: error.effect, message: error.message } : { is: "result" },
        ),
    );
  return {
    commands: { faults: commandTally(false), upset: commandTally(true) },
    creates: { faults: createTally(false), upset: createTally(true) },
    echoes: { keystrokes: echoTally(echoes, "keystrokes"), tunnel: echoTally(echoes, "tunnel") },
    leftAndTold: left.length - untold.length,
    violations: {
      ranTwice: those((one) => ran(one) > 1),
      wrongResult: those((one) => one.told.is === "result" && (ran(one) === 0 || !isTrue(one))),
      falseNone: those((one) => one.told.is === "error" && one.told.effect === "none" && ran(one) > 0),
      leftUntold: untold.map(({ id, label }) => {
        const maker = makerOf(label);
        return `${id}: its create gave ${maker?.id ?? `${maker?.error?.code}, effect ${maker?.error?.effect}`}`;
      }),
      wrongBytes: echoes
        .filter(({ sent, received, error }) => !received.equals(error ? sent.subarray(0, received.length) : sent))
        .map(({ name, sent, received }) => `${name}: sent ${sent.length} bytes, and got ${received.length} others`),
    },
  };
}

function echoTally(all: readonly Echo[], way: Echo["way"]): Audit["echoes"]["tunnel"] {
  const echoes = all.filter((echo) => echo.way === way);
  const answers = echoes.map(({ error }) =>
    error ? { is: "error", code: error.code, message: error.message } : { is: "result" },
  );
  return { ...tally(answers), bytes: echoes.reduce((sum, { received }) => sum + received.length, 0) };
}

function isTrue({ order: { name, exitCode }, told }: Outcome): boolean {
  if (told.is !== "result") return false;
  const { stdout, stderr } = told.result;
  return told.result.exitCode === exitCode && stdout === `out ${name}\n` && stderr === `err ${name}\n`;
}

function wasTold(creation: Creation | undefined, id: string): boolean {
  if (creation?.error) return creation.error.effect === "unknown" || creation.error.sandboxId === id;
  return creation?.id === id && creation.terminateFailed === true;
}

function tally(answers: readonly { is: string; code?: string; effect?: string; message?: string }[]): Tally {
  const errors: Record<string, Tally["errors"][string]> = {};
  for (const { code, message } of answers) {
    if (code) errors[code] = { firstMessage: message, ...errors[code], count: (errors[code]?.count ?? 0) + 1 };
  }
  return {
    calls: answers.length,
    succeeded: answers.filter(({ is }) => is === "result").length,
    unknown: answers.filter(({ effect, code }) => effect === "unknown" || code === "OUTCOME_UNKNOWN").length,
    errors,
  };
}
