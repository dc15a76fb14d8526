// For tests, which use no engine but one from .ci/test-docker.sh.
import * as z from "zod/mini";
import { Engine, type EngineReply, type EngineRequest } from "../src/docker/engine/engine.ts";
import { findEngine } from "../src/docker/engine/find-engine.ts";
import { insist } from "../src/docker/engine/insist.ts";
import { inspectImage } from "../src/docker/images/inspect.ts";

export const BUSYBOX = "sandport-test/busybox";
export const PYTHON = "sandport-test/python";

export class TestEngine extends Engine {
  readonly host: string;

  constructor(host: string = process.env.DOCKER_HOST ?? "") {
    super(() => findEngine(host, {}, []));
    this.host = host;
  }

  /** A read is repeated, since Podman fails one when another test's container or image goes meanwhile. */
  ask(method: EngineRequest["method"], path: string, rest: Partial<EngineRequest> = {}): Promise<EngineReply> {
    const signal = AbortSignal.timeout(120_000);
    const send = (): Promise<EngineReply> =>
      this.call({ operation: `${method} ${path}`, method, path, ...rest }, signal);
    return method === "GET" ? insist(send, signal) : send();
  }

  /** The short ids of the containers, in any state, that have `text` in a label. */
  async containersWith(text: string): Promise<string[]> {
    const listing = z.array(z.object({ Id: z.string(), Labels: z.unknown() }));
    const all = (await this.ask("GET", "/containers/json", { query: { all: "1" } })).json(listing);
    return all.filter(({ Labels }) => JSON.stringify(Labels).includes(text)).map(({ Id }) => Id.slice(0, 12));
  }

  async has(id: string): Promise<boolean> {
    return (await this.ask("GET", `/containers/${id}/json`, { accept: [404] })).status === 200;
  }

  async imageOf(containerId: string): Promise<string> {
    return (await this.ask("GET", `/containers/${containerId}/json`)).json(z.object({ Image: z.string() })).Image;
  }

  async hasImage(name: string): Promise<boolean> {
    return (await this.ask("GET", `/images/${name}/json`, { accept: [404] })).status === 200;
  }

  /** What this machine lacks, if anything. */
  async missing(): Promise<string | undefined> {
    const image = await inspectImage(this, BUSYBOX, AbortSignal.timeout(60_000)).catch(() => undefined);
    return image ? undefined : "a Docker engine from .ci/test-docker.sh";
  }
}
