import { invalidInput } from "@sandport/core/internal";

export const DEFAULT_IMAGE = "debian:stable-slim";

export interface ImageReference {
  /** A host, with any port. */
  readonly registry: string;
  /** With the tag that is meant: to the engine's pull, no tag means every tag. */
  readonly full: string;
}

const REFERENCE =
  /^(?:(?<registry>localhost(?::\d+)?|[a-zA-Z\d][a-zA-Z\d-]*[.:][a-zA-Z\d.:-]+|\[[\da-fA-F:]+\](?::\d+)?)\/)?[a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*(?<version>(?::\w[\w.-]{0,127})?(?:@[a-z\d]+:[a-f\d]{32,})?)$/;

/** What it lets through is safe in a URL's path. */
export function parseReference(image: string): ImageReference {
  const parts = image.length <= 512 ? REFERENCE.exec(image)?.groups : undefined;
  if (!parts) throw invalidInput('options.image must be an image reference in lower case, such as "python:3.13-slim".');
  return { registry: parts.registry ?? "docker.io", full: parts.version ? image : `${image}:latest` };
}

/** With no WORKDIR, commands start in a folder of enter.sh's choice, which the image's own program does not expect. */
export function inImageWorkdir(command: readonly string[], workdir: string | null | undefined): readonly string[] {
  const startsInRoot = (workdir || "/") === "/";
  return startsInRoot && command.length > 0 ? ["/bin/sh", "-c", 'cd / && exec "$@"', "sh", ...command] : command;
}
