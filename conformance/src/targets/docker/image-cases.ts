import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import * as z from "zod/mini";
import { pin } from "../../suite/case.ts";
import { failure, sh } from "../../suite/checks.ts";
import { type DockerBackend, deriveImage, scopedProvider } from "./backend.ts";
import { startRegistry } from "./registry.ts";

export const imageCases = [
  pin<DockerBackend>("J6", "an image with a USER and an ENTRYPOINT works, and so does its snapshot", async (t) => {
    const changes = 'USER user\nENV A=image\nENTRYPOINT ["sh", "-c", "echo $0 $A $PWD"]\nCMD ["own"]';
    const provider = t.provider();
    const box = await provider.create({ image: await deriveImage(t, changes), files: { note: "kept" } });
    expect(await box.jobs()).toEqual([]);
    expect(await sh(box, "id -u; pwd; stat -c %u note; grep -E 'CapEff|NoNewPrivs' /proc/self/status")).toBe(
      "1000\n/home/user\n1000\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n",
    );
    const snapshot = await box.snapshot();
    const restored = await provider.create({ snapshot, workload: {} });
    expect((await restored.job("workload").wait()).stdout).toBe("own image /\n");
    expect(await restored.files.readText("note")).toBe("kept");

    // A deleted snapshot's image goes with the last sandbox on it, and never carried its source's labels.
    const { engine } = t.backend;
    const image = await engine.imageOf(restored.id);
    await provider.deleteSnapshot(snapshot);
    expect(await sh(restored, "echo alive")).toBe("alive\n");
    await failure(provider.create({ snapshot }), "NOT_FOUND");
    const stored = await engine.ask("GET", `/images/${image}/json`);
    expect(stored.json(z.unknown())).toMatchObject({ Config: { Labels: { "sandport.v1.label": "" } } });
    await restored.terminate();
    expect(await engine.hasImage(image)).toBe(false);
  }),

  pin<DockerBackend>("J6", "the redis image's own server answers as soon as create resolves", async (t) => {
    const options = { image: "sandport-test/redis", ports: [6379], workload: {}, egress: "allow" } as const;
    expect(await sh(await t.provider().create(options), "redis-cli ping")).toBe("PONG\n");
  }),

  pin<DockerBackend>("L2", "an image with no shell is refused, and leaves nothing", async (t) => {
    const image = await deriveImage(t, "ENV A=1", "rm /bin/sh");
    const error = await failure(t.provider().create({ image }), "UNSUPPORTED", { effect: "none" });
    expect(error.message).toContain(`${image} has no /bin/sh`);
    expect(await t.backend.engine.containersWith(image)).toEqual([]);
  }),

  pin<DockerBackend>("C5", "a missing image is pulled with the user's credentials", { alone: true }, async (t) => {
    const { engine } = t.backend;
    const password = "s3cret:?>>~~";
    const registry = await startRegistry(engine, `me:${password}`);
    t.defer(registry.close);
    const image = `${registry.host}/team/tool`;
    t.defer(() => engine.ask("DELETE", `/images/${image}`, { query: { force: "1" }, accept: [404] }));
    const config = join(await t.hostFolder(), "docker");
    t.setEnv("DOCKER_CONFIG", config);
    const provider = scopedProvider(t);

    expect((await failure(provider.create({ image }), "ACCESS_DENIED")).message).toContain("docker login 127.0.0.1");
    await mkdir(config);
    const auths = { [registry.host]: { auth: btoa(`me:${password}`) } };
    await writeFile(join(config, "config.json"), JSON.stringify({ auths }));
    await failure(provider.create({ image: `${image}:absent` }), "NOT_FOUND", { effect: "none" });

    const box = await provider.create({ image });
    expect(await sh(box, "echo $FROM")).toBe("the registry\n");
    const progress = t.events.filter(({ type }) => type === "progress").map(({ message }) => message);
    // Podman reports no bytes of a download this short.
    const { podman } = await engine.kind(AbortSignal.timeout(60_000));
    if (!podman) expect(progress).toContainEqual(expect.stringMatching(/MB so far/));
    expect(progress.at(-1)).toBe(`Pulled ${image}.`);
    expect(JSON.stringify(t.events)).not.toContain("s3cret");
    await box.terminate();
  }),
];
