import { SandboxError } from "@sandport/core";
import type { SnapshotRecord } from "@sandport/core/driver";
import * as z from "zod/mini";
import { labels } from "../../images/labels.ts";
import { snapshotIdIn } from "../../snapshot-ids.ts";
import type { Container } from "../containers.ts";
import type { Engine } from "../engine/engine.ts";
import { insist } from "../engine/insist.ts";
import { ENTRYPOINT_LABEL, inspectImage } from "./inspect.ts";

const REPOSITORY = "sandport-snapshot";
const SNAPSHOT_ID = /^[0-9a-f]{32}$/;

export function snapshotNotFound(): SandboxError {
  const message = "This engine has no such snapshot: it was deleted, or made on another engine.";
  return new SandboxError("NOT_FOUND", message, { effect: "none" });
}

/** The name that labels and users see. */
export function snapshotImage(snapshotId: string): string {
  if (!SNAPSHOT_ID.test(snapshotId)) throw snapshotNotFound();
  return `${REPOSITORY}:${snapshotId}`;
}

/** The name to ask the engine for. Podman commits a short name under localhost, and looks one up under docker.io. */
export async function storedSnapshotImage(engine: Engine, snapshotId: string, signal: AbortSignal): Promise<string> {
  const image = snapshotImage(snapshotId);
  return (await engine.kind(signal)).podman ? `localhost/${image}` : image;
}

/** `command` is what the container's own image would start. */
export async function commitSnapshot(
  engine: Engine,
  container: Container,
  { tag, command, pause }: { tag: string; command: readonly string[]; pause: boolean },
  signal: AbortSignal,
): Promise<string> {
  const image = await storedSnapshotImage(engine, tag, signal);
  // A commit copies every label that it is not given, and `docker run` of the image would then pass for this sandbox.
  const Labels = {
    ...Object.fromEntries(Object.values(labels).map((key) => [key, ""])),
    [ENTRYPOINT_LABEL]: JSON.stringify(command),
  };
  const query = {
    container: container.Id,
    repo: image.replace(`:${tag}`, ""),
    tag,
    // Podman neither pauses unasked nor reads the body.
    pause: pause ? "1" : "0",
    changes: (await engine.kind(signal)).podman ? Object.entries(Labels).map(([k, v]) => `LABEL ${k}=${v}`) : [],
  };
  try {
    await engine.call({ operation: "snapshot", method: "POST", path: "/commit", query, body: { Labels } }, signal);
  } catch (error) {
    // Only the reply may have been lost.
    if (!(await insist(() => inspectImage(engine, image, signal), signal).catch(() => undefined))) throw error;
  }
  return tag;
}

const images = z.array(z.object({ RepoTags: z.nullish(z.array(z.string())), Created: z.number() }));

export async function listSnapshots(engine: Engine, scope: string, signal: AbortSignal): Promise<SnapshotRecord[]> {
  const query = { filters: JSON.stringify({ label: [ENTRYPOINT_LABEL] }) };
  const reply = await engine.call({ operation: "listSnapshots", method: "GET", path: "/images/json", query }, signal);
  return reply.json(images).flatMap(({ RepoTags, Created }) =>
    (RepoTags ?? []).flatMap((name) => {
      const id = snapshotIdIn(name.replace(/^localhost\//, ""), `${REPOSITORY}:`, scope);
      return id ? { id, createdAt: new Date(Created * 1000) } : [];
    }),
  );
}

/** An image that containers still use loses only its name; `releaseSnapshot` removes it after the last of them. */
export async function deleteSnapshot(engine: Engine, snapshotId: string, signal: AbortSignal): Promise<void> {
  const name = await storedSnapshotImage(engine, snapshotId, signal);
  const operation = "deleteSnapshot";
  if (!(await engine.kind(signal)).podman) {
    const query = { force: "1" };
    await engine.call({ operation, method: "DELETE", path: `/images/${name}`, query, accept: [404] }, signal);
    return;
  }
  // With `force`, Podman would remove the image's containers, running ones too.
  const image = await inspectImage(engine, name, signal);
  if (!image) return;
  const query = { repo: name.replace(`:${snapshotId}`, ""), tag: snapshotId };
  await engine.call({ operation, method: "POST", path: `/libpod/images/${name}/untag`, query, accept: [404] }, signal);
  await removeIfUnused(engine, image.Id, signal);
}

export async function releaseSnapshot(engine: Engine, removed: Container, signal: AbortSignal): Promise<void> {
  if (!removed.Config.Labels?.[labels.image]?.startsWith(`${REPOSITORY}:`)) return;
  await removeIfUnused(engine, removed.Image, signal);
}

/** Leaves an image that has a name or a container. What led here is gone by now, so this is the only chance. */
function removeIfUnused(engine: Engine, imageId: string, signal: AbortSignal): Promise<void> {
  return insist(async () => {
    const image = await inspectImage(engine, imageId, signal);
    if (!image || image.RepoTags?.length) return;
    const path = `/images/${imageId}`;
    await engine.call({ operation: "deleteSnapshot", method: "DELETE", path, accept: [404, 409] }, signal);
  }, signal);
}
