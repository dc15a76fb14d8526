import type * as z from "zod/mini";
import { SandboxError } from "./sandbox-error.ts";

/** Marks a refinement as a documented limit, so that its failure is LIMIT_EXCEEDED. */
export const limit = (error: string): { error: string; params: { limit: true }; abort: true } => ({
  error,
  params: { limit: true },
  abort: true,
});

export function invalidInput(message: string): SandboxError {
  return new SandboxError("INVALID_INPUT", message, { effect: "none" });
}

export function unsupported(message: string): SandboxError {
  return new SandboxError("UNSUPPORTED", message, { effect: "none" });
}

/**
 * Parses what a caller passed as `name`. A message names the field and never repeats the value, which may be a secret.
 * Schemas word their errors to follow the field's name: "must be a string".
 */
export function parseInput<T>(schema: z.ZodMiniType<T>, value: unknown, name: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [first] = result.error.issues;
  const { issue, path } = innermost(first as z.core.$ZodIssue, []);
  const field = [name, ...path.map((step) => String(step).slice(0, 80))].join(".");
  if (issue.code === "unrecognized_keys") {
    const known = knownKeys(schema, path);
    const instead = known.length > 0 ? `The options are ${known.join(", ")}.` : "Remove it.";
    throw unsupported(`${field}.${issue.keys[0]?.slice(0, 80)} is not an option. ${instead}`);
  }
  const code = issue.code === "custom" && issue.params?.limit ? "LIMIT_EXCEEDED" : "INVALID_INPUT";
  const problem =
    issue.code === "invalid_type" && issue.message === "Invalid input"
      ? `must be of type ${issue.expected}`
      : issue.message;
  throw new SandboxError(code, `${field} ${problem}.`, { effect: "none" });
}

/** Looks through a union for the one member that the value was meant for, and through a record for its key's issue. */
function innermost(issue: z.core.$ZodIssue, parent: PropertyKey[]): { issue: z.core.$ZodIssue; path: PropertyKey[] } {
  const path = [...parent, ...issue.path];
  if (issue.code === "invalid_key" && issue.issues[0]) return innermost(issue.issues[0], path);
  if (issue.code !== "invalid_union") return { issue, path };
  const meant = issue.errors.filter(
    (issues) => issues[0] && !(issues[0].code === "invalid_type" && !issues[0].path[0]),
  );
  return meant.length === 1 && meant[0]?.[0] ? innermost(meant[0][0], path) : { issue, path };
}

function knownKeys(schema: z.ZodMiniType, path: PropertyKey[]): string[] {
  const { def } = schema;
  if ("innerType" in def) return knownKeys(def.innerType as z.ZodMiniType, path);
  if (!("shape" in def)) return [];
  const shape = def.shape as Record<PropertyKey, z.ZodMiniType>;
  const [step, ...rest] = path;
  if (step === undefined) return Object.keys(shape);
  return shape[step] ? knownKeys(shape[step], rest) : [];
}
