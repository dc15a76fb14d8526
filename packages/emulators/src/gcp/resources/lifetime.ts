import * as z from "zod/mini";
import { ApiError } from "../api/api-error.ts";

export const lifetimeFields = {
  ttl: z.optional(z.string().check(z.regex(/^\d+(?:\.\d{1,9})?s$/))),
  expireTime: z.optional(z.iso.datetime({ offset: true })),
};

export const LONGEST_LIFE_MS = 30 * 24 * 60 * 60 * 1000;

export function expiryOf(
  { ttl, expireTime }: { ttl?: string | undefined; expireTime?: string | undefined },
  createTime: Date,
  defaultMs: number,
): Date {
  const born = createTime.getTime();
  const lifeMs = ttl ? Number.parseFloat(ttl) * 1000 : expireTime ? Date.parse(expireTime) - born : defaultMs;
  if ((ttl && expireTime) || lifeMs <= 0 || lifeMs > LONGEST_LIFE_MS) {
    throw new ApiError("INVALID_ARGUMENT", "Give one of ttl and expireTime, for a lifetime of at most 30 days.");
  }
  return new Date(born + lifeMs);
}
