import type { Capability } from "@sandport/core";
import type { Backend } from "./backend.ts";
import type { Trial } from "./trial.ts";

/** A line of the contract's sections A, B and G, or the words at the head of one. */
export type Exception = "A" | "A1" | "A2" | "A3" | "B" | "B2" | "B4" | "B5" | "G1";

export interface CaseOptions {
  readonly needs?: readonly Capability[];
  /** The case does not apply to a provider with one of these exceptions. */
  readonly except?: readonly Exception[];
  /** Nothing else runs meanwhile, because it changes what all share: the process's environment, an emulator's faults. */
  readonly alone?: boolean;
}

export interface Case<B extends Backend = Backend> extends CaseOptions {
  /** The contract line that it pins, such as "D3". */
  readonly id: string;
  readonly title: string;
  readonly run: (t: Trial<B>) => Promise<void>;
}

type Body<B extends Backend> = Case<B>["run"];

export function pin<B extends Backend = Backend>(
  id: string,
  title: string,
  ...rest: [run: Body<B>] | [options: CaseOptions, run: Body<B>]
): Case<B> {
  const [options, run] = rest.length === 1 ? [{}, rest[0]] : rest;
  return { id, title, ...options, run };
}

/** Whether `only`, a list of lines ("D3") and groups ("K"), takes in a line. No list takes in all. */
export function isAmong(id: string, only: readonly string[] | undefined): boolean {
  return !only || only.includes(id) || only.includes(id.charAt(0));
}

export function firstOfEachLine<C extends { readonly id: string }>(cases: readonly C[]): C[] {
  return cases.filter(({ id }, index) => cases.findIndex((other) => other.id === id) === index);
}
