// A stored format: the caller's labels as a JSON array of pairs, which any text survives.
import type { SandboxRecord } from "@sandport/core/driver";
import * as z from "zod/mini";
import { parseJson } from "./parse-json.ts";

const pairs = z.array(z.tuple([z.string(), z.string()]));

export function encodeUserLabels(labels: SandboxRecord["labels"]): string | undefined {
  return labels && JSON.stringify(Object.entries(labels));
}

export function decodeUserLabels(stored: string | undefined): SandboxRecord["labels"] {
  const entries = stored && parseJson(pairs, stored);
  return entries ? Object.fromEntries(entries) : undefined;
}
