import { spawnSync } from "node:child_process";
import { echoOnHost } from "../harness/work.ts";

export function missingForSandboxRuntime(): string | undefined {
  return ["bwrap", "socat", "rg"].find((name) => spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0);
}

/** It searches the working folder before every command, so it gets an empty one. */
export async function startSandboxRuntime(emptyFolder: string): Promise<AsyncDisposable & { echo(): Promise<void> }> {
  const { SandboxManager } = await import("@anthropic-ai/sandbox-runtime");
  const previous = process.cwd();
  process.chdir(emptyFolder);
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [emptyFolder], denyWrite: [] },
  });
  return {
    echo: async () => echoOnHost("sh", await SandboxManager.wrapWithSandbox("echo hi")),
    async [Symbol.asyncDispose]() {
      await SandboxManager.reset();
      process.chdir(previous);
    },
  };
}
