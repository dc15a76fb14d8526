import { chmod, mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { SandboxError } from "@sandport/core";
import { messageOf } from "@sandport/core/internal";

/** The folder in which the package keeps its machines. */
export function resolveStore(): string {
  return resolve(process.env.MSB_HOME || join(homedir(), ".microsandbox"));
}

/** Refs store it, so it is the same however the folder was spelled. The package would make the folder anyway. */
export async function placeOf(store: string): Promise<string> {
  await mkdir(store, { recursive: true });
  return `MSB_HOME ${await realpath(store)}`;
}

/**
 * The package lets every user of the host read a machine's disk, its log of all output, and the database with its
 * secrets. This closes their parent folder, since a file that was opened before a machine's own folder was closed
 * would stay readable.
 */
export async function keepPrivate(store: string, part: "sandboxes" | "snapshots" | "db"): Promise<void> {
  const folder = join(store, part);
  try {
    await mkdir(folder, { recursive: true });
    await chmod(folder, 0o700);
  } catch (cause) {
    const message = `${folder} could not be closed to other users (${messageOf(cause)}). Set MSB_HOME to a folder that you own.`;
    throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
  }
}
