import * as z from "zod/mini";
import { labelMap } from "../../images/labels.ts";
import { parseJson } from "../../parse-json.ts";
import type { Engine } from "../engine/engine.ts";
import { ENTRYPOINT_MARK } from "../first-process.ts";

/** On a snapshot, whose own entrypoint is sandport's: that of the image which it came from, as JSON. */
export const ENTRYPOINT_LABEL = "sandport.v1.entrypoint";

const words = z.array(z.string());
const image = z.object({
  Id: z.string(),
  RepoTags: z.nullish(words),
  Config: z.nullish(z.object({ Entrypoint: z.nullish(words), Cmd: z.nullish(words), Labels: labelMap })),
});
export type Image = z.infer<typeof image>;

export async function inspectImage(engine: Engine, name: string, signal: AbortSignal): Promise<Image | undefined> {
  const path = `/images/${name}/json`;
  const reply = await engine.call({ operation: "image", method: "GET", path, accept: [404] }, signal);
  return reply.status === 404 ? undefined : reply.json(image);
}

/** What `docker run` would start. */
export async function imageCommand(engine: Engine, name: string, signal: AbortSignal): Promise<string[]> {
  const { Entrypoint, Cmd, Labels } = (await inspectImage(engine, name, signal))?.Config ?? {};
  // An image built on a snapshot inherits the label, but may have an entrypoint of its own.
  const original =
    Entrypoint?.at(-1) === ENTRYPOINT_MARK ? parseJson(words, Labels?.[ENTRYPOINT_LABEL] ?? "") : undefined;
  return original ?? [...(Entrypoint ?? []), ...(Cmd ?? [])];
}
