import assert from "node:assert/strict";
import { once } from "node:events";
import { Writable } from "node:stream";
import Docker from "dockerode";
import { ECHO } from "../harness/work.ts";

/** Only the engine that DOCKER_HOST names is used, and no image is pulled. */
export async function missingDocker(images: readonly string[], runtime = "runc"): Promise<string | undefined> {
  if (!process.env.DOCKER_HOST) return "DOCKER_HOST";
  const docker = new Docker();
  const info: { Runtimes: object } | undefined = await docker.info().catch(() => undefined);
  if (!info) return "an engine at DOCKER_HOST";
  if (!(runtime in info.Runtimes)) return `the ${runtime} runtime`;
  for (const image of images) {
    if (
      !(await docker
        .getImage(image)
        .inspect()
        .catch(() => undefined))
    )
      return `the image ${image}`;
  }
  return undefined;
}

export interface PeerContainer extends AsyncDisposable {
  readonly container: Docker.Container;
  /** Runs a command to its end, and checks that it exited with 0. */
  exec(command: readonly string[], onOutput: (chunk: Buffer) => void): Promise<void>;
  text(command: readonly string[]): Promise<string>;
  echo(): Promise<void>;
}

/** With no network, like sandport's default, which is also the quicker start. */
export async function startContainer(image: string, runtime = "runc"): Promise<PeerContainer> {
  const docker = new Docker();
  const container = await docker.createContainer({
    Image: image,
    Cmd: ["sleep", "900"],
    HostConfig: { NetworkMode: "none", Runtime: runtime, AutoRemove: true },
  });
  await container.start();

  async function exec(command: readonly string[], onOutput: (chunk: Buffer) => void): Promise<void> {
    const running = await container.exec({ Cmd: [...command], AttachStdout: true, AttachStderr: true });
    const stream = await running.start({});
    const stdout = new Writable({
      write(chunk: Buffer, _, done) {
        onOutput(chunk);
        done();
      },
    });
    docker.modem.demuxStream(stream, stdout, process.stderr);
    await once(stream, "end");
    assert.equal((await running.inspect()).ExitCode, 0);
  }

  async function text(command: readonly string[]): Promise<string> {
    const chunks: Buffer[] = [];
    await exec(command, (chunk) => chunks.push(chunk));
    return Buffer.concat(chunks).toString();
  }

  return {
    container,
    exec,
    text,
    echo: async () => assert.equal(await text(ECHO), "hi\n"),
    [Symbol.asyncDispose]: () => container.remove({ force: true }),
  };
}
