// A stored format: what a create leaves in the one field that the backend lists.
//
//   sp1-<scope: 10 hex>-<token: 16 hex>                        no name
//   sp1-<scope: 10 hex>-<token: 16 hex>-<name in base64url>    a name that fits
//   sp1-<scope: 10 hex>-<token: 16 hex>_<name key: 32 hex>     one that does not; 64 characters in all
import { createHash, randomBytes } from "node:crypto";

const LABEL = /^sp1-([0-9a-f]{10})-([0-9a-f]{16})(?:-([\w-]+)|_([0-9a-f]{32}))?$/;

export interface Label {
  readonly token: string;
  readonly name?: string | undefined;
  readonly nameKey?: string | undefined;
}

const digest = (...parts: string[]): string => createHash("sha256").update(JSON.stringify(parts)).digest("hex");
export const scopeKeyOf = (scope: string): string => digest(scope).slice(0, 10);
const decodeName = (encoded: string): string => Buffer.from(encoded, "base64url").toString();

export const newToken = (): string => randomBytes(8).toString("hex");

export const nameKeyOf = (scope: string, name: string): string => digest(scope, name).slice(0, 32);

export function encodeLabel(scope: string, token: string, name: string | undefined, maxLength = 1024): string {
  const unnamed = `sp1-${scopeKeyOf(scope)}-${token}`;
  if (name === undefined) return unnamed;
  const encoded = Buffer.from(name).toString("base64url");
  // UTF-8 cannot hold half of a surrogate pair.
  const fits = unnamed.length + 1 + encoded.length <= maxLength && decodeName(encoded) === name;
  return fits ? `${unnamed}-${encoded}` : `${unnamed}_${nameKeyOf(scope, name)}`;
}

/** Undefined for a label that is not sandport's, or is another scope's. */
export function decodeLabel(scope: string, label: string | undefined): Label | undefined {
  const [, scopeKey, token, encodedName, nameKey] = LABEL.exec(label ?? "") ?? [];
  if (token === undefined || scopeKey !== scopeKeyOf(scope)) return undefined;
  if (encodedName === undefined) return { token, nameKey };
  const name = decodeName(encodedName);
  return { token, name, nameKey: nameKeyOf(scope, name) };
}
