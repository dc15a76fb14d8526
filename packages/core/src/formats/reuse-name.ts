// A stored format: the order and the spelling of these fields decide whether a later release finds the sandbox.
import { createHash } from "node:crypto";
import type { Command } from "../api/command.ts";
import type { FileContent } from "../api/files.ts";

/** The options that make one sandbox another. */
export interface Recipe {
  readonly image?: string | undefined;
  readonly env: Readonly<Record<string, string>>;
  readonly workload: { readonly command?: Command | undefined } | undefined;
  readonly ports: readonly number[];
  readonly memoryMb?: number | undefined;
  readonly files: Readonly<Record<string, FileContent>>;
  readonly cpus?: number | undefined;
  readonly egress: string | object | undefined;
  readonly mounts: readonly object[];
  readonly onCreateSource?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  readonly secrets?: readonly { name: string; value: string; domains: readonly string[] }[] | undefined;
}

const sha256 = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");
const sortedEntries = <T>(record: Readonly<Record<string, T>>): [string, T][] =>
  Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));

export function reuseName(recipe: Recipe): string {
  const { image, env, workload, ports, memoryMb, files, cpus, egress, mounts, labels, secrets } = recipe;
  const identity = {
    image: image ?? null,
    env: Object.fromEntries(sortedEntries(env)),
    command: workload ? (workload.command ?? []) : null,
    exposedPorts: ports,
    memoryLimitMb: memoryMb ?? null,
    copies: sortedEntries(files).map(([path, content]) => [path, sha256(content)]),
    cpus,
    egress,
    mounts: mounts.length > 0 ? mounts : undefined,
    labels: labels && sortedEntries(labels),
    onCreate: recipe.onCreateSource,
    secrets: secrets?.map(({ name, value, domains }) => JSON.stringify([name, value, domains])).sort(),
  };
  return `reuse-${sha256(JSON.stringify(identity)).slice(0, 12)}`;
}
