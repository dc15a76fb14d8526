import { type ApplyPatchResult, applyDiff, type Editor } from "@openai/agents-core";
import { SandboxApplyPatchFileNotFoundError, type WorkspacePathPolicy } from "@openai/agents-core/sandbox";
import { type Files, SandboxError } from "@sandport/core";
import { describeFailure, mayHaveHappened } from "../model/failures.ts";
import type { KeepAlive } from "../sandbox/keep-alive.ts";

/** The `apply_patch` tool. */
export function createEditor(files: Files, paths: WorkspacePathPolicy, keepAlive: KeepAlive): Editor {
  const patch: typeof applyPatch = (path, apply) => keepAlive.during(applyPatch(path, apply));
  const writable = (path: string): string => paths.resolve(path, { forWrite: true }).path;
  return {
    createFile: ({ path, diff }) => patch(path, () => files.write(writable(path), applyDiff("", diff, "create"))),
    updateFile: ({ path, diff, moveTo }) =>
      patch(path, async () => {
        const [from, to] = [writable(path), writable(moveTo ?? path)];
        // A lenient decoder would write replacement characters back over bytes that the patch never touched.
        const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await files.read(from));
        await files.write(from, applyDiff(text, diff));
        if (to !== from) await files.rename(from, to);
      }),
    deleteFile: ({ path }) => patch(path, () => files.remove(writable(path))),
  };
}

async function applyPatch(path: string, apply: () => Promise<void>): Promise<ApplyPatchResult> {
  try {
    await apply();
    return {};
  } catch (error) {
    if (mayHaveHappened(error)) return { status: "failed", output: describeFailure(error, "change") };
    if (SandboxError.is(error, "FILE_NOT_FOUND")) throw new SandboxApplyPatchFileNotFoundError(`No such file: ${path}`);
    throw error;
  }
}
