import { SandboxError } from "@sandport/core";

const WARNINGS = {
  command:
    "The outcome is unknown: the command may have run, and may still be running. Do not run it again before you have checked what it did.",
  change: "The outcome is unknown: the change may have been made. Check before you repeat it.",
};

type Action = keyof typeof WARNINGS;

/** A failure after which nobody can say that nothing happened. */
export function mayHaveHappened(error: unknown): error is SandboxError {
  return SandboxError.is(error) && error.effect !== "none";
}

/** A model that reads only "request failed" tries again, so the warning comes first. */
export function describeFailure(error: SandboxError, action: Action): string {
  return error.effect === "none" ? error.message : `${WARNINGS[action]} (${error.message})`;
}

/** The same error, reworded for frameworks that show a thrown error's message to the model. */
export function forModel(error: unknown, action: Action): unknown {
  if (!mayHaveHappened(error)) return error;
  return new SandboxError(error.code, describeFailure(error, action), { ...error, cause: error });
}

export async function warnIfUnknown<T>(action: Action, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw forModel(error, action);
  }
}

export async function nullIfMissing<T>(call: Promise<T>): Promise<T | null> {
  try {
    return await call;
  } catch (error) {
    if (SandboxError.is(error, "FILE_NOT_FOUND")) return null;
    throw error;
  }
}
