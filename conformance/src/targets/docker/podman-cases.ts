// Where Podman's API is not Docker's. The engine is rootless on cgroup v1, so it can neither limit nor pause.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { failure, sh } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import type { DockerBackend } from "./backend.ts";

/** As users get it, with every capability claimed. */
async function providerOptions(t: Trial<DockerBackend>) {
  const place = { host: t.backend.engine.host, home: await t.hostFolder(), scope: t.unique() };
  return { ...place, image: "sandport-test/busybox", onEvent: t.events.push.bind(t.events) };
}

export const podmanCases = [
  pin<DockerBackend>("L1", "the engine is Podman", async (t) => {
    expect(await t.backend.engine.kind(AbortSignal.timeout(60_000))).toMatchObject({ podman: true });
  }),

  pin<DockerBackend>("L15", "local:gvisor is refused, since Podman would run it without gVisor", async (t) => {
    await using provider = local({ runtime: "gvisor", ...(await providerOptions(t)) });
    const create = provider.create({ requireIsolation: "gvisor", ttlMs: 60_000 });
    expect((await failure(create, "PROVIDER_UNAVAILABLE", { effect: "none" })).message).toContain("is Podman");
  }),

  pin<DockerBackend>("L15", "limits that it would drop are refused, and its own is warned of", async (t) => {
    await using provider = local({ runtime: "docker", ...(await providerOptions(t)) });
    for (const limit of [{ memoryMb: 64 }, { cpus: 1 }]) {
      const error = await failure(provider.create({ ...limit, ttlMs: 60_000 }), "UNSUPPORTED", { effect: "none" });
      expect(error.message).toContain(`cgroup v1, so it cannot enforce ${Object.keys(limit)}`);
    }
    await using box = await provider.create();
    const warning = { type: "warning", sandboxId: box.id, message: expect.stringContaining("no limit on") };
    expect(t.events).toContainEqual(expect.objectContaining(warning));
  }),

  pin<DockerBackend>("L15", "a comma in a mount's path is no option, and with a colon it is refused", async (t) => {
    const [folder, provider] = [await t.hostFolder(), t.provider()];
    const names = ["a,rw", "b:c", "d,e", "f,g:h"];
    await Promise.all(names.map((name) => writeFile(join(folder, name), `${name} `)));
    const mount = (name: string, readOnly = true) => ({ hostPath: join(folder, name), path: `/mnt/${name}`, readOnly });

    const box = await provider.create({ mounts: [mount("a,rw"), mount("b:c"), mount("d,e", false)] });
    expect(await sh(box, "cat /mnt/*; echo new >/mnt/d,e")).toBe("a,rw b:c d,e ");
    expect(await box.run("echo x >/mnt/a,rw || echo x >/mnt/b:c")).toMatchObject({ ok: false });
    expect(await readFile(join(folder, "d,e"), "utf8")).toBe("new\n");
    const refusal = await failure(provider.create({ mounts: [mount("f,g:h")] }), "INVALID_INPUT", { effect: "none" });
    expect(refusal.message).toContain("Rename it");
  }),

  pin<DockerBackend>("L14", "a pause is refused at once, and a snapshot says that it was not paused", async (t) => {
    await using provider = local({ runtime: "docker", ...(await providerOptions(t)) });
    await using box = await provider.create();
    expect((await failure(box.pause(), "UNSUPPORTED", { effect: "none" })).message).toContain("cgroup v2");
    await provider.deleteSnapshot(await box.snapshot());
    expect(t.events.map(({ message }) => message)).toContainEqual(expect.stringContaining("may be torn"));
    expect(await sh(box, "echo alive")).toBe("alive\n");
  }),
];
