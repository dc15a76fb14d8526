import type { ProviderOptions } from "@sandport/core";
import type { Backend } from "./backend.ts";

/** What the person who runs the suite chooses for every provider in it. */
export interface Tuning {
  readonly budgets?: ProviderOptions["budgets"];
  readonly image?: string | undefined;
}

/** A case's own budgets lie over the run's. */
export function withTuning(options: ProviderOptions, { budgets, image }: Tuning): ProviderOptions {
  // abandonMs must exceed two other budgets, so the run's does not hold once a case has changed any.
  const merged = budgets && { ...budgets, ...(options.budgets && { abandonMs: undefined }), ...options.budgets };
  return { ...(image && { image }), ...options, ...(merged && { budgets: merged }) };
}

export function tuned<B extends Backend>(backend: B, tuning: Tuning): B {
  return {
    ...backend,
    provider: (options) => backend.provider(withTuning(options, tuning)),
    child: { ...backend.child, options: { ...backend.child.options, ...withTuning({}, tuning) } },
  };
}
