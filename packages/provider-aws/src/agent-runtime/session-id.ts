import { createHash } from "node:crypto";
import type { SandboxQuery } from "@sandport/core/driver";

const SESSION_ID = /^sandport1-(name|once)-[0-9a-f]{32}$/;

/** The caller picks a session's id, so one name always leads to one machine. */
export function sessionIdFor({ nameKey, token = "" }: SandboxQuery): string {
  if (nameKey) return `sandport1-name-${nameKey}`;
  return `sandport1-once-${createHash("sha256").update(token).digest("hex").slice(0, 32)}`;
}

/** Any other id may be a session of something else on the same runtime, and is never called or stopped. */
export const isSessionId = (id: string): boolean => SESSION_ID.test(id);

export const idComesFromName = (id: string): boolean => SESSION_ID.exec(id)?.[1] === "name";
