// A stored format: what a sandbox's guest keeps of its create for later callers, as JSON in base64url.
import * as z from "zod/mini";
import * as schemas from "../api/schemas.ts";

export interface SetupNote {
  readonly token: string;
  readonly name?: string | undefined;
  readonly expiresAt: Date;
  /** 0.1.0 neither writes nor reads it. */
  readonly withheld?: true | undefined;
}

const stored = z.object({
  token: schemas.id,
  name: z.optional(z.string()),
  expiresAt: z.int().check(z.minimum(0), z.maximum(8e15)),
  withheld: z.optional(z.literal(true)),
});

export function encodeSetupNote({ token, name, expiresAt, withheld }: SetupNote): string {
  const note = { token, name, expiresAt: Math.round(expiresAt.getTime()), withheld };
  return Buffer.from(JSON.stringify(note)).toString("base64url");
}

/** Throws for text that is no note. */
export function decodeSetupNote(text: string): SetupNote {
  const { token, name, expiresAt, withheld } = stored.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  return { token, name, expiresAt: new Date(expiresAt), ...(withheld && { withheld }) };
}
