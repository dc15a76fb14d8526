import type * as z from "zod/mini";
import { ApiError } from "./api-error.ts";

/** A request that has passed the gate. Its names carry the project's number, whichever way the caller spelt it. */
export interface Call {
  /** The path without its verb. */
  readonly name: string;
  /** For a collection: the resource that holds it. */
  readonly parent: string;
  readonly query: URLSearchParams;
  readonly body: string;
}

export interface Endpoint {
  readonly operation: string;
  readonly method: "get" | "post" | "delete";
  /** What follows the location, with a star for each id. */
  readonly path: string;
  readonly quota?: "executesPerMinute" | "sandboxWritesPerMinute" | "engineWritesPerMinute";
  handle(call: Call): object | Promise<object>;
}

/** Like Google, it refuses a field that it does not know. */
export function parseBody<T>(schema: z.ZodMiniType<T>, { body }: Call): T {
  let json: unknown;
  try {
    json = JSON.parse(body || "{}");
  } catch {
    throw new ApiError("INVALID_ARGUMENT", "Invalid JSON payload received.");
  }
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const [issue] = error.issues;
  const where = `at '${issue?.path.join(".")}'`;
  const problem =
    issue?.code === "unrecognized_keys" ? `Unknown name "${issue.keys[0]}" ${where}` : `Invalid value ${where}`;
  throw new ApiError("INVALID_ARGUMENT", `Invalid JSON payload received. ${problem}.`);
}

/** False and empty values are left out, and times have six fraction digits. */
export function render(reply: object): Response {
  const text = JSON.stringify(reply, function (this: Record<string, unknown>, key, value: unknown) {
    if (this[key] instanceof Date) return String(value).replace("Z", "000Z");
    return value === false || value === "" || (Array.isArray(value) && value.length === 0) ? undefined : value;
  });
  return new Response(text, { headers: { "content-type": "application/json; charset=UTF-8" } });
}

/** The order is that of the random ids. A token names the last record given, so pages hold while records come and go. */
export function page<T extends { name: string }>(
  collection: string,
  records: Iterable<T>,
  { parent, query }: Call,
  mostRecords: number,
): object {
  const size = Math.min(Number(query.get("pageSize")) || mostRecords, mostRecords);
  const after = Buffer.from(query.get("pageToken") ?? "", "base64").toString();
  const prefix = `${parent}/${collection}/`;
  if (after && !after.startsWith(prefix)) throw new ApiError("INVALID_ARGUMENT", "Invalid page token.");
  const rest = [...records]
    .filter(({ name }) => name.startsWith(prefix) && (!after || name < after))
    .sort((a, b) => (a.name < b.name ? 1 : -1));
  const last = rest.length > size ? rest[size - 1] : undefined;
  return { [collection]: rest.slice(0, size), nextPageToken: last && Buffer.from(last.name).toString("base64") };
}
