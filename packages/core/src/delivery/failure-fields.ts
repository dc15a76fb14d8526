import * as z from "zod/mini";
import type { ProviderEvent } from "../api/provider-options.ts";
import { SandboxError } from "../api/sandbox-error.ts";

const status = z.catch(z.optional(z.int().check(z.gte(100), z.lte(599))), undefined);
const backendWords = z.object({ httpStatus: status, status });

/** What an event may say of a failure. Its message is left out, since that may quote a command or its output. */
export function failureFields(error: SandboxError | undefined): Pick<ProviderEvent, "code" | "httpStatus"> {
  if (!error) return {};
  let cause: unknown = error;
  while (SandboxError.is(cause)) cause = cause.cause;
  const { data } = backendWords.safeParse(cause);
  const httpStatus = data?.httpStatus ?? data?.status;
  return { code: error.code, ...(httpStatus && { httpStatus }) };
}
