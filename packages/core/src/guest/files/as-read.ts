import { amend, asSandboxError, SandboxError } from "../../api/sandbox-error.ts";

/** A job that changes nothing of the caller's has no outcome to be unsure of: what stopped it is the error. */
export async function asRead<T>(job: Promise<T>): Promise<T> {
  try {
    return await job;
  } catch (failure) {
    const error = asSandboxError(failure);
    throw amend(error.code === "OUTCOME_UNKNOWN" && SandboxError.is(error.cause) ? error.cause : error, {
      effect: "none",
    });
  }
}
