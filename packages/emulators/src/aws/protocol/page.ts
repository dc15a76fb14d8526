const PAGE_SIZE = 10;

/** One page of a control-plane listing, as the reply's `field` and its `nextToken`. */
export function pageOf(field: string, all: readonly object[], token: string | undefined): Response {
  const start = Number(token ?? 0);
  const end = start + PAGE_SIZE;
  return Response.json({ [field]: all.slice(start, end), nextToken: end < all.length ? String(end) : undefined });
}
