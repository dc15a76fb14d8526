import * as z from "zod/mini";

const ID = /^([a-z0-9-]+)_([a-z0-9-]+)_(\d+)_(\d+)$/;

/** A name from a reply becomes a later request's path, so it may hold nothing that leads elsewhere. */
export const resourceName = z
  .string()
  .check(z.regex(/^projects\/[a-z0-9][a-z0-9.:-]*\/locations\/[a-z0-9-]+(?:\/[\w-]+\/[\w-]+)+$/));

export const timestamp = z.pipe(
  z.pipe(
    z.string(),
    z.transform((text) => new Date(text)),
  ),
  z.date(),
);

export const lastPart = (name: string): string => name.slice(name.lastIndexOf("/") + 1);

export const engineOf = (name: string): string => name.split("/").slice(0, 6).join("/");

/**
 * An id is `location_project_engine_resource`. With all of the address in it, a call needs no lookup first, and a
 * provider set to another region or engine cannot take a live sandbox for one that is gone.
 */
export function idOf(name: string): string {
  const [, project, , location, , engine, , resource] = name.split("/");
  return [location, project, engine, resource].join("_");
}

/** Undefined for an id that the service cannot have given. */
export function nameOf(
  id: string,
  collection: "sandboxEnvironments" | "sandboxEnvironmentSnapshots",
): string | undefined {
  const [, location, project, engine, resource] = ID.exec(id) ?? [];
  return resource && `projects/${project}/locations/${location}/reasoningEngines/${engine}/${collection}/${resource}`;
}

/** Every process orders alike, so that those who raced agree on the winner. */
export function oldestFirst<T extends { name: string; createTime?: Date | undefined }>(resources: readonly T[]): T[] {
  const age = ({ createTime }: T): number => createTime?.getTime() ?? 0;
  return resources.toSorted((a, b) => age(a) - age(b) || (a.name < b.name ? -1 : 1));
}
