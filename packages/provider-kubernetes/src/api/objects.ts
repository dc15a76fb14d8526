// What we read of the API's objects.
import * as z from "zod/mini";

const text = z.optional(z.string());
const listOf = <T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> =>
  z.pipe(
    z.nullish(z.array(item)),
    z.transform((items) => items ?? []),
  );
const time = z.pipe(z.iso.datetime(), z.transform(Date.parse));

const metadata = z.object({
  name: z.string(),
  uid: z.string(),
  resourceVersion: z.string(),
  creationTimestamp: time,
  deletionTimestamp: text,
  labels: z._default(z.record(z.string(), z.string()), {}),
  annotations: z._default(z.record(z.string(), z.string()), {}),
});
const conditions = listOf(z.object({ type: z.string(), status: z.string(), reason: text, message: text }));

/** For a reply whose content does not matter, but which has to be the API server's. */
export const anyObject = z.object({ kind: z.string() });

export const job = z.object({
  metadata,
  spec: z.object({
    activeDeadlineSeconds: z.number(),
    template: z.object({
      spec: z.looseObject({
        activeDeadlineSeconds: z.optional(z.number()),
        containers: z.array(z.looseObject({ name: z.string(), image: text })),
      }),
    }),
  }),
  status: z.object({ conditions }),
});
export type Job = z.infer<typeof job>;

const containerState = z.object({
  waiting: z.optional(z.object({ reason: text, message: text })),
  running: z.optional(z.object({})),
  terminated: z.optional(z.object({ exitCode: z.number(), reason: text, message: text })),
});

export const pod = z.object({
  metadata,
  status: z.object({
    phase: text,
    reason: text,
    message: text,
    nominatedNodeName: text,
    conditions,
    containerStatuses: listOf(z.object({ name: z.string(), state: containerState })),
    initContainerStatuses: listOf(z.object({ state: containerState })),
  }),
});
export type Pod = z.infer<typeof pod>;

export const event = z.object({ type: text, reason: text, message: z._default(z.string(), "") });
export type PodEvent = z.infer<typeof event>;

export function pageOf<T>(
  item: z.ZodMiniType<T>,
): z.ZodMiniType<{ items: T[]; metadata: { continue?: string | undefined } }> {
  return z.object({ kind: z.string(), metadata: z.object({ continue: text }), items: listOf(item) });
}
