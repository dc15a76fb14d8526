// A live run meets an image that is not ours. There, a case that needs more than a shell and the usual tools is skipped.
import { expect } from "vitest";
import type { AnySandbox } from "./backend.ts";

/** Ends the case unless the sandbox has one of these programs. */
export async function requireProgram(box: AnySandbox, ...anyOf: readonly string[]): Promise<void> {
  const { ok } = await box.run(anyOf.map((program) => `command -v ${program}`).join(" || "));
  if (!ok) expect.fail(`This case needs ${anyOf.join(" or ")} in the sandbox.`);
}

/** Reads the words of `requireProgram`, which a case's script may also print as it fails. */
export function lackedProgram(failure: string): string | undefined {
  return /This case needs ([\w ,]+) in the sandbox\./.exec(failure)?.[1];
}
