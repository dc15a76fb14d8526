import { gzipSync } from "node:zlib";
import * as z from "zod/mini";
import { SandboxError } from "../errors/sandbox-error.ts";
import guestSource from "../generated/guest.ts";
import installSource from "../generated/install.ts";
import * as schemas from "../validation/schemas.ts";
import { refusal } from "./files/refusal.ts";
import type { GuestIdentity, GuestSetup } from "./guest.ts";
import type { GuestCall } from "./wire/link.ts";
import { type Frame, garbled, parseWords } from "./wire/reply.ts";

const identityWords = z.tuple([z.string().check(z.regex(/^\w{1,64}$/)), z.enum(["0", "1"]), z.string()]);
const storedSetup = z.object({
  token: schemas.id,
  name: z.optional(z.string()),
  expiresAt: z.int().check(z.minimum(0), z.maximum(8e15)),
});

/** What the guest keeps of its `init` for later callers. It is a stored format, under the calls' version. */
export function encodeSetup({ token, name, expiresAt }: GuestSetup): string {
  return Buffer.from(JSON.stringify({ token, name, expiresAt: Math.round(expiresAt.getTime()) })).toString("base64url");
}

export function parseIdentity([frame]: Frame[]): GuestIdentity | "blank" | "replaced" {
  if (frame?.type === "blank" || frame?.type === "replaced") return frame.type;
  if (frame?.type === "failed") throw refusal("set up the sandbox", frame.body.toString(), { effect: "none" });
  const [generation, ready, label] = parseWords(identityWords, frame, "identity");
  try {
    const { token, name, expiresAt } = storedSetup.parse(JSON.parse(Buffer.from(label, "base64url").toString()));
    const workdir = schemas.path.check(z.startsWith("/")).parse(frame?.body.toString());
    return { generation, workdir, ready: ready === "1", token, name, expiresAt: new Date(expiresAt) };
  } catch {
    throw garbled("has no valid identity");
  }
}

let packedGuest: string | undefined;

/** Sends the guest along with a call. Compressed, it takes under half of the shortest script that a channel may allow. */
export function installer(home: string): NonNullable<GuestCall<unknown>["loader"]> {
  packedGuest ??= gzipSync(guestSource).toString("base64");
  return {
    wrap: (call) => `${installSource}if sp_install ${home} ${packedGuest}
then sp_home=${home}; . ${home}/guest.sh; ${call}
fi`,
    explain(reply) {
      const [, problem, detail = ""] =
        /sandport-(lacks|unwritable):(.{0,500})/.exec(reply.toString("utf8", 0, 65536)) ?? [];
      if (problem === "unwritable")
        return refusal("install the guest, which needs a writable /tmp", detail, { effect: "none" });
      if (problem === undefined) return undefined;
      const needs = "It needs sh, /proc, and either busybox or coreutils with grep, setsid, tar and gzip.";
      return new SandboxError("UNSUPPORTED", `The image lacks: ${detail.trim()}. ${needs}`, { effect: "none" });
    },
  };
}
