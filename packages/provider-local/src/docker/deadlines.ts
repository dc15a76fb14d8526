// A stored format. A container's labels cannot change, so each extension is an empty volume that is named for the
// sandbox and its deadline. Every client of the engine sees it, and no sandbox can reach it.
import * as z from "zod/mini";
import type { Engine } from "./engine/engine.ts";

const PREFIX = "sandport-deadline-";
const NAME = new RegExp(`^${PREFIX}([0-9a-f]{12})-(\\d{1,15})$`);

export interface Deadline {
  readonly id: string;
  /** In milliseconds since 1970. */
  readonly at: number;
}

const listing = z.object({ Volumes: z.nullish(z.array(z.object({ Name: z.string() }))) });
const nameOf = ({ id, at }: Deadline): string => `${PREFIX}${id}-${at}`;

/** Of one sandbox, or of all. Latest first. */
export async function readDeadlines(engine: Engine, id: string | undefined, signal: AbortSignal): Promise<Deadline[]> {
  const query = { filters: JSON.stringify({ name: [PREFIX + (id ?? "")] }) };
  // A proxy that keeps volumes from its clients has let none of them extend a sandbox.
  const reply = await engine.call(
    { operation: "deadlines", method: "GET", path: "/volumes", query, accept: [403, 404] },
    signal,
  );
  const volumes = reply.status < 300 ? reply.json(listing).Volumes : [];
  return (volumes ?? [])
    .flatMap(({ Name }) => {
      const [, owner, at] = NAME.exec(Name) ?? [];
      return owner && owner === (id ?? owner) ? { id: owner, at: Number(at) } : [];
    })
    .sort((a, b) => b.at - a.at);
}

export async function addDeadline(engine: Engine, deadline: Deadline, signal: AbortSignal): Promise<void> {
  const body = { Name: nameOf(deadline) };
  await engine.call({ operation: "extend", method: "POST", path: "/volumes/create", body }, signal);
}

/** Never fails: one that stays does no harm, and a listing removes it once it has passed. */
export async function removeDeadlines(
  engine: Engine,
  deadlines: readonly Deadline[],
  signal: AbortSignal,
): Promise<void> {
  const paths = deadlines.map((deadline) => `/volumes/${nameOf(deadline)}`);
  await Promise.allSettled(
    paths.map((path) => engine.call({ operation: "deadlines", method: "DELETE", path }, signal)),
  );
}
