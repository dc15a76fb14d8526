import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const PYTHON = "/usr/bin/python3";

/** Runs each line as a cell, and prints its value once the kernel is idle again. */
const CLIENT = `
import sys
from jupyter_client.manager import KernelManager
manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel()
client = manager.client()
client.start_channels()
try:
    client.wait_for_ready(120)
    for line in sys.stdin:
        messages = []
        client.execute_interactive(line, output_hook=messages.append, allow_stdin=False)
        print(*(m["content"]["data"]["text/plain"] for m in messages if m["msg_type"] == "execute_result"), flush=True)
finally:
    client.stop_channels()
    manager.shutdown_kernel(now=True)
# Left to the exit, it would log after the logger has gone.
del client`;

export function missingJupyter(): string | undefined {
  const found = spawnSync(PYTHON, ["-c", "import ipykernel, jupyter_client"]).status === 0;
  return found ? undefined : "python3-ipykernel and python3-jupyter-client";
}

/** A kernel on this host, with no sandbox and no server before it. It keeps its sockets and history in `folder`. */
export function startKernel(folder: string): AsyncDisposable & { run(line: string): Promise<string> } {
  const env = { PATH: "/usr/bin:/bin", HOME: folder, PYDEVD_DISABLE_FILE_VALIDATION: "1" };
  const child = spawn(PYTHON, ["-c", CLIENT], { cwd: folder, env, stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  const values = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async run(line) {
      child.stdin.write(`${line}\n`);
      const next = await values.next();
      assert.ok(!next.done, "The Jupyter client has ended.");
      return next.value;
    },
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await closed;
    },
  };
}
