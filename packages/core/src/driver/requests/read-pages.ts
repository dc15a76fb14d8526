import { SandboxError } from "../../api/sandbox-error.ts";
import type { DriverContext } from "../driver-context.ts";

/** One reply of a listing. */
export interface Page<T> {
  readonly items: readonly T[];
  /** The token of the next page. Absent or empty on the last. */
  readonly next?: string | undefined;
}

/**
 * Reads a listing to its end, for use in `find` or under `context.read`. The first page is asked for once, since the
 * caller retries that. A later page is retried in place: begun again after each failure, a long list might never end.
 *
 * @example
 * find: (_, signal) =>
 *   readPages(context, signal, async (token, attempt) => {
 *     const reply = await api.listMachines({ token }, attempt);
 *     return { items: reply.machines.map(recordOf), next: reply.nextToken };
 *   }),
 */
export async function readPages<T>(
  context: Pick<DriverContext, "read">,
  signal: AbortSignal,
  readPage: (token: string | undefined, signal: AbortSignal) => Promise<Page<T>>,
): Promise<T[]> {
  let page = await readPage(undefined, signal);
  const pages = [page.items];
  const tokens = new Set<string>();
  while (page.next) {
    const token = page.next;
    if (tokens.has(token)) {
      const message = "A list could not be read: its pages go round in a circle.";
      throw new SandboxError("UNEXPECTED_RESPONSE", message, { effect: "none", retryable: true });
    }
    tokens.add(token);
    page = await context.read("list", (attempt) => readPage(token, attempt), signal);
    pages.push(page.items);
  }
  return pages.flat();
}
