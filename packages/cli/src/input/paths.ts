import { resolve } from "node:path";
import type { Mount } from "@sandport/core";
import { InvalidArgumentError } from "commander";

export interface Transfer {
  from: string;
  to: string | undefined;
}

/** Splits at colons, except that of a Windows drive. */
function fields(text: string): string[] {
  return text.split(process.platform === "win32" ? /(?<!(?:^|:)[A-Za-z]):|:(?![\\/])/ : ":");
}

/** FROM or FROM:TO. */
export function parseTransfer(text: string): Transfer {
  const [from, to, ...extra] = fields(text);
  if (!from || to === "" || extra.length > 0) throw new InvalidArgumentError("Give one path, or FROM:TO.");
  return { from, to };
}

export function parseMount(text: string): Mount {
  const [hostPath, path, mode = "ro", ...extra] = fields(text);
  if (!hostPath || !path || !["ro", "rw"].includes(mode) || extra.length > 0) {
    throw new InvalidArgumentError("Give HOST_PATH:SANDBOX_PATH, and add :rw to allow writes.");
  }
  return { hostPath: resolve(hostPath), path, readOnly: mode === "ro" };
}

/** One side of `cp`. As in docker, a path that starts with "." or "/" is local even if it holds a colon. */
export function parseLocation(text: string): { sandbox: string | undefined; path: string } {
  const [sandbox = "", ...path] = fields(text);
  if (path.length === 0 || /^([./~]|$)/.test(sandbox)) return { sandbox: undefined, path: text };
  return { sandbox, path: path.join(":") || "." };
}
