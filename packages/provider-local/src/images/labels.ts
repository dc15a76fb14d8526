import type { SandboxState } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import * as z from "zod/mini";

/** What a container or a microVM is labelled with. A stored format: a later one takes another prefix. */
export const labels = {
  runtime: "sandport.v1.runtime",
  label: "sandport.v1.label",
  createdAt: "sandport.v1.created-at",
  expiresAt: "sandport.v1.expires-at",
  image: "sandport.v1.image",
  ports: "sandport.v1.ports",
} as const;

export type Labels = Record<string, string>;
export const labelMap = z.nullish(z.record(z.string(), z.string()));

/** The lifetime counts from this call. */
export function labelsFor(spec: SandboxSpec, runtime: string, image: string): Labels {
  const now = Date.now();
  return {
    [labels.runtime]: runtime,
    [labels.label]: spec.label,
    [labels.createdAt]: new Date(now).toISOString(),
    [labels.expiresAt]: new Date(now + spec.ttlMs).toISOString(),
    [labels.image]: image,
    [labels.ports]: spec.ports.join(","),
  };
}

export function labelledRecord(id: string, state: SandboxState, stored: Labels): SandboxRecord {
  const date = (key: string): Date | undefined => {
    const time = Date.parse(stored[key] ?? "");
    return Number.isNaN(time) ? undefined : new Date(time);
  };
  return {
    id,
    state,
    label: stored[labels.label],
    createdAt: date(labels.createdAt),
    expiresAt: date(labels.expiresAt),
    image: stored[labels.image],
    ports: stored[labels.ports]?.match(/\d+/g)?.map(Number) ?? [],
  };
}

export function isOverdue({ expiresAt }: SandboxRecord): boolean {
  return expiresAt !== undefined && expiresAt.getTime() <= Date.now();
}
