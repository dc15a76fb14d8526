import assert from "node:assert/strict";
import { ECHO } from "../harness/work.ts";

export async function startTestcontainer(image: string): Promise<AsyncDisposable & { echo(): Promise<void> }> {
  // Its reaper is an image that it would pull.
  process.env.TESTCONTAINERS_RYUK_DISABLED = "true";
  const { GenericContainer } = await import("testcontainers");
  const container = await new GenericContainer(image).withCommand(["sleep", "900"]).withNetworkMode("none").start();
  return {
    async echo() {
      const { output, exitCode } = await container.exec([...ECHO]);
      assert.deepEqual({ output, exitCode }, { output: "hi\n", exitCode: 0 });
    },
    [Symbol.asyncDispose]: async () => void (await container.stop()),
  };
}
