import type { SandboxState } from "@sandport/core";
import type { SandboxRecord, SandboxSpec } from "@sandport/core/driver";
import * as z from "zod/mini";
import { fixedLifetimeError, type Term } from "../lifetime/extension.ts";
import { decodeUserLabels, encodeUserLabels } from "../user-labels.ts";

/** What a container or a microVM is labelled with. A stored format: a later one takes another prefix. */
export const labels = {
  runtime: "sandport.v1.runtime",
  label: "sandport.v1.label",
  createdAt: "sandport.v1.created-at",
  /** The latest that it can end. 0.1.0 removes a sandbox after this, so no extension may pass it. */
  expiresAt: "sandport.v1.expires-at",
  // 0.1.0 sets none of the next four, but may leave another sandbox's in a snapshot. So each names its own create.
  /** When it ends unless it is extended. */
  firstDeadline: "sandport.v1.first-deadline",
  idleTimeoutMs: "sandport.v1.idle-timeout-ms",
  userLabels: "sandport.v1.labels",
  gateway: "sandport.v1.gateway",
  image: "sandport.v1.image",
  ports: "sandport.v1.ports",
} as const;

/** In memory, so that no snapshot holds it. */
export const ACTIVITY_FILE = "/dev/shm/.sandport-activity";

export type Labels = Record<string, string>;
export const labelMap = z.nullish(z.record(z.string(), z.string()));

/** The lifetime counts from this call. */
export function labelsFor(spec: SandboxSpec, runtime: string, image: string): Labels {
  const now = Date.now();
  const createdAt = new Date(now).toISOString();
  const own = (value: string | number | undefined): string => (value ? `${createdAt} ${value}` : "");
  return {
    [labels.runtime]: runtime,
    [labels.label]: spec.label,
    [labels.createdAt]: createdAt,
    [labels.expiresAt]: new Date(now + (spec.maxTtlMs ?? spec.ttlMs)).toISOString(),
    [labels.firstDeadline]: own(new Date(now + spec.ttlMs).toISOString()),
    [labels.idleTimeoutMs]: own(spec.idleTimeoutMs),
    [labels.userLabels]: own(encodeUserLabels(spec.labels)),
    [labels.image]: image,
    [labels.ports]: spec.ports.join(","),
  };
}

export function labelledRecord(id: string, state: SandboxState, stored: Labels): SandboxRecord {
  return {
    id,
    state,
    label: stored[labels.label],
    createdAt: dateOf(stored[labels.createdAt]),
    expiresAt: dateOf(ownLabel(stored, labels.firstDeadline)) ?? ceilingOf(stored),
    image: stored[labels.image],
    ports: stored[labels.ports]?.match(/\d+/g)?.map(Number) ?? [],
    labels: decodeUserLabels(ownLabel(stored, labels.userLabels)),
  };
}

export function extendedTo(record: SandboxRecord, deadline = 0): SandboxRecord {
  return deadline > Number(record.expiresAt) ? { ...record, expiresAt: new Date(deadline) } : record;
}

/** `askedAt` is from before its extensions were read, so that one which is stored meanwhile is not overruled. */
export function isOverdue({ expiresAt }: SandboxRecord, askedAt: number): boolean {
  return expiresAt !== undefined && expiresAt.getTime() <= askedAt;
}

/** `record` has its extensions. Throws for a sandbox that cannot be extended. */
export function termOf(record: SandboxRecord, stored: Labels): Term {
  if (!ownLabel(stored, labels.firstDeadline)) throw fixedLifetimeError(record.id);
  const createdAt = Number(record.createdAt);
  return { createdAt, expiresAt: Number(record.expiresAt), maxTtlMs: Number(ceilingOf(stored)) - createdAt };
}

export function ceilingOf(stored: Labels): Date | undefined {
  return dateOf(stored[labels.expiresAt]);
}

export function idleTimeoutOf(stored: Labels): number | undefined {
  return Number(ownLabel(stored, labels.idleTimeoutMs)) || undefined;
}

/** For enter.sh. */
export function activityFileOf(stored: Labels): string {
  return idleTimeoutOf(stored) ? ACTIVITY_FILE : "";
}

export function withOwnLabel(stored: Labels, key: string, value: string): Labels {
  return { ...stored, [key]: `${stored[labels.createdAt]} ${value}` };
}

export function ownLabel(stored: Labels, key: string): string | undefined {
  const prefix = `${stored[labels.createdAt]} `;
  return stored[key]?.startsWith(prefix) ? stored[key].slice(prefix.length) : undefined;
}

function dateOf(text = ""): Date | undefined {
  const time = Date.parse(text);
  return Number.isNaN(time) ? undefined : new Date(time);
}
