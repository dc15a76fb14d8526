import { randomBytes } from "node:crypto";
import { SandboxError } from "@sandport/core";
import { labels } from "../../images/labels.ts";
import type { Container } from "../containers.ts";
import type { Engine } from "../engine/engine.ts";
import { ENTRYPOINT_LABEL, imageCommand, inspectImage } from "./inspect.ts";

const REPOSITORY = "sandport-snapshot";
const SNAPSHOT_ID = /^[0-9a-f]{32}$/;

export function snapshotNotFound(): SandboxError {
  const message = "This engine has no such snapshot: it was deleted, or made on another engine.";
  return new SandboxError("NOT_FOUND", message, { effect: "none" });
}

export function snapshotImage(snapshotId: string): string {
  if (!SNAPSHOT_ID.test(snapshotId)) throw snapshotNotFound();
  return `${REPOSITORY}:${snapshotId}`;
}

/** The engine pauses the container meanwhile. */
export async function commitSnapshot(engine: Engine, container: Container, signal: AbortSignal): Promise<string> {
  const tag = randomBytes(16).toString("hex");
  // A commit copies every label that it is not given, and `docker run` of the image would then pass for this sandbox.
  const Labels = {
    ...Object.fromEntries(Object.values(labels).map((key) => [key, ""])),
    [ENTRYPOINT_LABEL]: JSON.stringify(await imageCommand(engine, container.Image, signal)),
  };
  const query = { container: container.Id, repo: REPOSITORY, tag };
  try {
    await engine.call({ operation: "snapshot", method: "POST", path: "/commit", query, body: { Labels } }, signal);
  } catch (error) {
    // Only the reply may have been lost.
    if (!(await inspectImage(engine, snapshotImage(tag), signal).catch(() => undefined))) throw error;
  }
  return tag;
}

/** An image that containers still use loses only its name; `releaseSnapshot` removes it after the last of them. */
export async function deleteSnapshot(engine: Engine, snapshotId: string, signal: AbortSignal): Promise<void> {
  const path = `/images/${snapshotImage(snapshotId)}`;
  await engine.call(
    { operation: "deleteSnapshot", method: "DELETE", path, query: { force: "1" }, accept: [404] },
    signal,
  );
}

export async function releaseSnapshot(engine: Engine, removed: Container, signal: AbortSignal): Promise<void> {
  if (!removed.Config.Labels?.[labels.image]?.startsWith(`${REPOSITORY}:`)) return;
  const image = await inspectImage(engine, removed.Image, signal);
  if (!image || image.RepoTags?.length) return;
  const path = `/images/${removed.Image}`;
  await engine.call({ operation: "deleteSnapshot", method: "DELETE", path, accept: [404, 409] }, signal);
}
