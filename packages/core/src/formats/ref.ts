// Stored formats: a kind and a version, then a JSON array in base64url that starts with the provider's name.
//
//   sbx1_<[provider, id, generation, expiresAt in ms, workdir]>
//   snap1_<[provider, the backend's id]>
//
// Version 2 adds the driver's place as a last item. A driver that names no place goes on writing version 1.
import * as z from "zod/mini";
import { invalidInput } from "../api/parse-input.ts";
import { SandboxError } from "../api/sandbox-error.ts";
import * as schemas from "../api/schemas.ts";

/** All that a handle needs in order to reach a sandbox without asking anyone. */
export interface SandboxAddress {
  readonly id: string;
  readonly generation: string;
  readonly expiresAt: Date;
  readonly workdir: string;
}

interface Format<Fields> {
  readonly kind: string;
  /** The argument that takes it, and the call that gives it. */
  readonly field: string;
  readonly source: string;
  readonly fields: z.ZodMiniType<Fields>;
}

const LONGEST_REF = 16 * 1024;
const LATEST_DATE_MS = 8.64e15;
const providerName = z.string().check(z.regex(/^[ -~]{1,128}$/));
/** Backends' ids hold ":" and "/", but never a step out of their folder. */
export const snapshotId = z.string().check(z.regex(/^(?!.*\.\.)\w[\w.:/@-]{0,511}$/));

const sandboxFormat: Format<[string, string, string, number, string]> = {
  kind: "sbx",
  field: "ref",
  source: "sandbox.ref",
  fields: z.tuple([providerName, schemas.id, schemas.id, schemas.count.check(z.lte(LATEST_DATE_MS)), schemas.path]),
};
const snapshotFormat: Format<[string, string]> = {
  kind: "snap",
  field: "snapshot",
  source: "sandbox.snapshot()",
  fields: z.tuple([providerName, snapshotId]),
};

export function encodeRef(provider: string, address: SandboxAddress, place?: string): string {
  const { id, generation, expiresAt, workdir } = address;
  return encode(sandboxFormat, [provider, id, generation, expiresAt.getTime(), workdir], place);
}

export function decodeRef(ref: unknown, provider: string): { address: SandboxAddress; place: string | undefined } {
  const { fields, place } = decode(sandboxFormat, ref, provider);
  const [, id, generation, expiresAtMs, workdir] = fields;
  return { address: { id, generation, expiresAt: new Date(expiresAtMs), workdir }, place };
}

export function looksLikeRef(text: string): boolean {
  // Each JSON array of strings starts with "Wy" in base64.
  return /^sbx\d+_Wy/.test(text);
}

export function encodeSnapshotRef(provider: string, id: string, place?: string): string {
  return encode(snapshotFormat, [provider, id], place);
}

/** `id` is the backend's. */
export function decodeSnapshotRef(snapshot: unknown, provider: string): { id: string; place: string | undefined } {
  const { fields, place } = decode(snapshotFormat, snapshot, provider);
  return { id: fields[1], place };
}

function encode<Fields extends unknown[]>({ kind }: Format<Fields>, fields: Fields, place: string | undefined): string {
  const [version, items] = place === undefined ? [1, fields] : [2, [...fields, place]];
  return `${kind}${version}_${Buffer.from(JSON.stringify(items)).toString("base64url")}`;
}

function decode<Fields extends [string, ...unknown[]]>(
  format: Format<Fields>,
  text: unknown,
  provider: string,
): { fields: Fields; place: string | undefined } {
  const match = typeof text === "string" && text.length <= LONGEST_REF ? /^([a-z]+)(\d+)_([\w-]+)$/.exec(text) : null;
  const [, kind, version, payload = ""] = match ?? [];
  if (kind === format.kind && Number(version) > 2) {
    throw invalidInput(`${format.field} was made by a later release of sandport. Upgrade this one to use it.`);
  }
  const items = kind === format.kind && (version === "1" || version === "2") ? parseItems(payload) : [];
  const place = z.optional(z.string()).safeParse(version === "2" ? items.pop() : undefined);
  const parsed = format.fields.safeParse(items);
  if (!parsed.success || !place.success) {
    throw invalidInput(`${format.field} must be the whole string that ${format.source} gave.`);
  }
  const [maker] = parsed.data;
  if (maker === provider) return { fields: parsed.data, place: place.data };
  const message = `This ${format.field} belongs to ${maker}, but was given to ${provider}. Use it with ${maker}.`;
  throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
}

function parseItems(payload: string): unknown[] {
  try {
    return z.array(z.unknown()).parse(JSON.parse(Buffer.from(payload, "base64url").toString()));
  } catch {
    return [];
  }
}
