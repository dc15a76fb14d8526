import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { ECHO } from "../harness/work.ts";

/** The official client's way to run a command: an exec for each. It is loaded late, since that takes a second. */
export async function clientNodeEcho(kubeconfig: string, namespace: string, pod: string): Promise<() => Promise<void>> {
  const { Exec, KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const exec = new Exec(config);
  return async () => {
    const stdout = new PassThrough();
    const ending = new Promise<{ status?: string }>((resolve, reject) => {
      exec.exec(namespace, pod, "sandbox", [...ECHO], stdout, null, null, false, resolve).catch(reject);
    });
    assert.deepEqual(await Promise.all([text(stdout), ending.then(({ status }) => status)]), ["hi\n", "Success"]);
  };
}
