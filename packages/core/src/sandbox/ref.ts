// Stored formats: a kind and a version, then a JSON array in base64url that starts with the provider's name.
//
//   sbx1_<[provider, id, generation, expiresAt in ms, workdir]>
//   snap1_<[provider, the backend's id]>
import * as z from "zod/mini";
import { SandboxError } from "../errors/sandbox-error.ts";
import { invalidInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";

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

export function encodeRef(provider: string, { id, generation, expiresAt, workdir }: SandboxAddress): string {
  return encode(sandboxFormat, [provider, id, generation, expiresAt.getTime(), workdir]);
}

export function decodeRef(ref: unknown, provider: string): SandboxAddress {
  const [, id, generation, expiresAtMs, workdir] = decode(sandboxFormat, ref, provider);
  return { id, generation, expiresAt: new Date(expiresAtMs), workdir };
}

export function looksLikeRef(text: string): boolean {
  // Each JSON array of strings starts with "Wy" in base64.
  return /^sbx\d+_Wy/.test(text);
}

export function encodeSnapshotRef(provider: string, id: string): string {
  return encode(snapshotFormat, [provider, id]);
}

/** Gives the backend's id for the snapshot. */
export function decodeSnapshotRef(snapshot: unknown, provider: string): string {
  return decode(snapshotFormat, snapshot, provider)[1];
}

function encode<Fields>({ kind }: Format<Fields>, fields: Fields): string {
  return `${kind}1_${Buffer.from(JSON.stringify(fields)).toString("base64url")}`;
}

function decode<Fields extends [string, ...unknown[]]>(
  format: Format<Fields>,
  text: unknown,
  provider: string,
): Fields {
  const match = typeof text === "string" && text.length <= LONGEST_REF ? /^([a-z]+)(\d+)_([\w-]+)$/.exec(text) : null;
  const [, kind, version, payload = ""] = match ?? [];
  if (kind === format.kind && Number(version) > 1) {
    throw invalidInput(`${format.field} was made by a later release of sandport. Upgrade this one to use it.`);
  }
  const parsed = format.fields.safeParse(kind === format.kind && version === "1" ? parseJson(payload) : undefined);
  if (!parsed.success) throw invalidInput(`${format.field} must be the whole string that ${format.source} gave.`);
  const [maker] = parsed.data;
  if (maker === provider) return parsed.data;
  const message = `This ${format.field} belongs to ${maker}, but was given to ${provider}. Use it with ${maker}.`;
  throw new SandboxError("PROVIDER_MISMATCH", message, { effect: "none" });
}

function parseJson(payload: string): unknown {
  try {
    return JSON.parse(Buffer.from(payload, "base64url").toString());
  } catch {
    return undefined;
  }
}
