import type { ProviderOptions } from "@sandport/core";
import { BUSYBOX, type TestEngine } from "@sandport/provider-local/test-engine";
import type { AnyProvider, Backend } from "../../suite/backend.ts";
import type { Trial } from "../../suite/trial.ts";

export interface DockerBackend extends Backend {
  readonly engine: TestEngine;
}

/** A provider in a scope of its own, whose containers the engine itself can be asked for. */
export function scopedProvider(
  t: Trial<DockerBackend>,
  options: ProviderOptions & { host?: string } = {},
): AnyProvider {
  const settings = { scope: t.unique(), onEvent: t.events.push.bind(t.events), ...options };
  const provider = t.backend.provider(settings) as AnyProvider;
  const direct = t.backend.provider({ scope: settings.scope }) as AnyProvider;
  t.defer(async () => {
    await Promise.all((await direct.list()).map(({ id }) => direct.terminate(id)));
    await Promise.all([provider.close(), direct.close()]);
  });
  return provider;
}

/** Builds an image from Dockerfile instructions, after running a script in it. */
export async function deriveImage(
  t: Trial<DockerBackend>,
  changes: string,
  script = ":",
  base = BUSYBOX,
): Promise<string> {
  const { engine } = t.backend;
  const name = t.unique("sandport-test-derived");
  // Podman would commit a short name under localhost, and look it up under docker.io.
  const image = `localhost/${name}`;
  const body = { Image: base, Cmd: ["sh", "-c", script], HostConfig: { NetworkMode: "none" } };
  await engine.ask("POST", "/containers/create", { query: { name }, body });
  t.defer(() => engine.ask("DELETE", `/containers/${name}`, { query: { force: "1" }, accept: [404] }));
  if (script !== ":") {
    await engine.ask("POST", `/containers/${name}/start`);
    await engine.ask("POST", `/containers/${name}/wait`);
  }
  await engine.ask("POST", "/commit", {
    query: { container: name, repo: image, changes: changes.split("\n") },
    body: {},
  });
  t.defer(() => engine.ask("DELETE", `/images/${image}`, { query: { force: "1" } }));
  return image;
}
