import * as z from "zod/mini";
import * as schemas from "../api/schemas.ts";
import type { GuestIdentity } from "../driver/guest.ts";
import { decodeSetupNote } from "../formats/setup-note.ts";
import { refusal } from "./files/refusal.ts";
import type { FrameTypesOf } from "./protocol.ts";
import { type Frame, garbled, wordsOf } from "./wire/reply.ts";

const absolutePath = schemas.path.check(z.startsWith("/"));

export function parseIdentity([frame, next]: Frame<FrameTypesOf<"init">>[]): GuestIdentity | "blank" | "replaced" {
  if (frame?.type === "blank" || frame?.type === "replaced") return frame.type;
  if (frame?.type === "failed") throw refusal("set up the sandbox", frame.body.toString(), { effect: "none" });
  const [generation, ready, note] = wordsOf("identity", frame);
  const silence = next?.type === "creator-silent" && { creatorSilentMs: wordsOf(next.type, next)[0] * 10 };
  try {
    const workdir = absolutePath.parse(frame?.body.toString());
    return { generation, workdir, ready: ready === "1", ...decodeSetupNote(note), ...silence };
  } catch {
    throw garbled("has no valid identity");
  }
}
