import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import {
  cloneManifest,
  type Entry,
  Manifest,
  Permissions,
  SandboxConfigurationError,
  SandboxUnsupportedFeatureError,
} from "@openai/agents-core/sandbox";
import { isHostPathWithinRoot } from "@openai/agents-core/sandbox/internal";
import { type Sandbox, SandboxError } from "@sandport/core";

const ENTRY_TYPES = ["file", "dir", "local_file", "local_dir"];

export function refuse(feature: string, remedy: string): never {
  throw new SandboxUnsupportedFeatureError(`sandport does not support ${feature}. ${remedy}`, { feature });
}

export function refuseRunAs(runAs: string | undefined): void {
  if (runAs !== undefined) refuse("runAs", "Commands run as the sandbox's one user.");
}

/** Refuses what cannot be laid out, before a sandbox is made. */
export function checkManifest(manifest: Manifest): void {
  if (manifest.users.length + manifest.groups.length > 0) refuse("users and groups", "A sandbox has one user.");
  if (manifest.extraPathGrants.some((grant) => grant.hostPath)) refuse("a grant's hostPath", "Use create.mounts.");
  for (const { logicalPath, entry } of manifest.iterEntries()) {
    if (entry.group) refuse(`the group of ${logicalPath}`, "A sandbox has one user.");
    if (!ENTRY_TYPES.includes(entry.type)) {
      refuse(`the ${entry.type} entry ${logicalPath}`, `Use one of ${ENTRY_TYPES.join(", ")}.`);
    }
  }
}

/** Where the framework's default root cannot be made, the sandbox's workdir stands in, and the model is told so. */
export async function prepareRoot(sandbox: Sandbox, manifest: Manifest): Promise<Manifest> {
  if (manifest.root === sandbox.workdir) return manifest;
  try {
    await sandbox.files.mkdir(manifest.root);
    return manifest;
  } catch (error) {
    const refused = SandboxError.is(error, "GUEST_REFUSED") || SandboxError.is(error, "UNSUPPORTED");
    if (!refused || manifest.root !== new Manifest().root) throw error;
    return Object.assign(cloneManifest(manifest), { root: sandbox.workdir });
  }
}

export async function layOut(sandbox: Sandbox, manifest: Manifest): Promise<void> {
  const modes: [string, number][] = [];
  for (const { logicalPath, entry } of manifest.iterEntries()) {
    const path = posix.join(manifest.root, logicalPath);
    await place(sandbox, manifest, path, entry);
    if (entry.permissions !== undefined) modes.push([path, new Permissions(entry.permissions).toMode() & 0o7777]);
  }
  // Children first, so that a read-only folder does not lock its own entries out.
  for (const [path, mode] of modes.reverse()) {
    const { ok, stderr } = await sandbox.run(["chmod", mode.toString(8), path]);
    if (!ok) throw new SandboxConfigurationError(`Could not set the permissions of ${path}: ${stderr.trim()}`);
  }
}

async function place(sandbox: Sandbox, manifest: Manifest, path: string, entry: Entry): Promise<void> {
  if (entry.type === "file") await sandbox.files.write(path, entry.content);
  if (entry.type === "dir") await sandbox.files.mkdir(path);
  if (entry.type === "local_file" || entry.type === "local_dir") {
    await sandbox.files.upload(await allowedSource(entry.src, manifest), path);
  }
}

/** The framework's rule: a manifest reads from the current folder and from granted paths, and nowhere else. */
async function allowedSource(src: string, manifest: Manifest): Promise<string> {
  const source = await realpath(src);
  for (const root of [".", ...manifest.extraPathGrants.map((grant) => grant.path)]) {
    if (isHostPathWithinRoot(await realpath(root).catch(() => root), source)) return source;
  }
  throw new SandboxConfigurationError(`${source} is outside the current folder. Add it to extraPathGrants.`);
}
