import { expect, it } from "vitest";
import { engineThatSays } from "../../test/scripted-engine.ts";
import type { Engine } from "./engine/engine.ts";
import { checkEngineFits } from "./engine-fit.ts";

const signal = new AbortController().signal;
const able = { NCPU: 2, MemoryLimit: true, CpuCfsQuota: true, CgroupVersion: "2", Runtimes: { runsc: {} } };

async function check(kind: "Docker" | "Podman", runtime, info: object, limits: object) {
  const { engine } = await engineThatSays({ info: { ...able, ...info } }, { podman: kind === "Podman" });
  return checkEngineFits(engine, runtime, { mounts: [], ports: [], ...limits }, signal);
}

it.each([
  ["Docker", "docker", { MemoryLimit: false }, { memoryMb: 64 }, /cannot enforce memoryMb/],
  ["Docker", "docker", { CpuCfsQuota: false }, { cpus: 1 }, /cannot enforce cpus/],
  ["Docker", "gvisor", { Runtimes: { runsc: { runtimeArgs: ["--ignore-cgroups"] } } }, { cpus: 1 }, /ignore-cgroups/],
  ["Podman", "docker", { CpuCfsQuota: false, CgroupVersion: "1" }, { cpus: 1 }, /cannot enforce cpus/],
] as const)("%s refuses for %s with %j a limit of %j", async (kind, runtime, info, limits, message) => {
  await expect(check(kind, runtime, info, limits)).rejects.toMatchObject({
    code: "UNSUPPORTED",
    message: expect.stringMatching(message),
  });
});

it.each([
  ["Podman", "docker", { CpuCfsQuota: false, Rootless: true }, { cpus: 1 }],
  ["Podman", "gvisor", { DefaultRuntime: "runsc" }, {}],
] as const)("%s accepts for %s with %j a limit of %j", async (kind, runtime, info, limits) => {
  await expect(check(kind, runtime, info, limits)).resolves.toBeUndefined();
});

it.each([
  { ports: [80] },
  { egress: { domains: ["a.test"] } },
  { secrets: [{ name: "A", placeholder: "a", value: "b", domains: ["a.test"] }] },
])("refuses %j on another machine's engine, before any request", async (needs) => {
  const engine = { address: async () => ({ origin: "http://far.example:2375" }) } as Engine;
  await expect(checkEngineFits(engine, "docker", { mounts: [], ports: [], ...needs }, signal)).rejects.toMatchObject({
    code: "UNSUPPORTED",
  });
});
