// What holds for a container under runc and under runsc alike.
import { randomBytes } from "node:crypto";
import type { SandboxSpec } from "@sandport/core/driver";
import { expect } from "vitest";
import { sweepCase } from "../../owners/sweep-case.ts";
import { pin } from "../../suite/case.ts";
import { failure, sh, until } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { tally } from "../../suite/witnesses.ts";
import { type DockerBackend, scopedProvider } from "./backend.ts";

function bareSpec(t: Trial<DockerBackend>, ttlMs: number): SandboxSpec {
  const token = t.unique("0").slice(2).repeat(2);
  return { label: token, token, ttlMs, egress: "deny", ports: [], mounts: [], endWithProcess: false };
}

export const containerCases = [
  sweepCase,

  pin<DockerBackend>("L4", "a paused container is removed when its time is up", { needs: ["pause"] }, async (t) => {
    const { engine } = t.backend;
    // A busy machine may need most of a short lifetime to get as far as the pause.
    for (let ttlMs = 6000; ; ttlMs *= 2) {
      try {
        const box = await t.provider().create({ ttlMs });
        await box.pause();
        await until("the engine has removed it", async () => !(await engine.has(box.id)), ttlMs + 60_000);
        return;
      } catch (error) {
        if (ttlMs > 20_000 || !/^SANDBOX_(GONE|UNREACHABLE)$/.test(Object(error).code)) throw error;
      }
    }
  }),

  pin<DockerBackend>(
    "L4",
    "a container that was never started is removed by the next client after its time",
    async (t) => {
      const { id } = await t.driver.create(bareSpec(t, 1), AbortSignal.timeout(60_000));
      await scopedProvider(t).list();
      await until("the engine has removed it", async () => !(await t.backend.engine.has(id)));
    },
  ),

  pin<DockerBackend>("L15", "by default: few capabilities, a reaping init, and no end to `kill -9 -1`", async (t) => {
    const box = await t.provider().create();
    // chown, dac_override, fowner, fsetid, kill, setgid, setuid, setpcap and net_bind_service
    expect(await sh(box, "grep CapBnd /proc/self/status")).toMatch(/\s0*5fb$/m);
    const orphan = (await sh(box, "(sleep 0 & echo $!)")).trim();
    await until("the orphan is reaped", async () => !(await box.run(`test -e /proc/${orphan}`)).ok);
    const timer = (): Promise<string> => sh(box, "grep -l '(sleep) S 1 1 1 ' /proc/[0-9]*/stat 2>&1 | grep -v grep; :");
    const before = await timer();
    expect(before).toMatch(/^\/proc\/\d+\/stat\n$/);
    await box.run("kill -9 -1").catch((error) => failure(Promise.reject(error), "OUTCOME_UNKNOWN"));
    await until("the lifetime has a new timer", async () => !["", before].includes(await timer()));
  }),

  pin<DockerBackend>(
    "L14",
    "a call through an idle shell is refused when paused, and never runs",
    { needs: ["pause"] },
    async (t) => {
      const box = await t.provider().create();
      const other = t.provider().connect(box.ref);
      const { mark, count } = tally(box);
      await sh(other, "true");
      await box.pause();
      await failure(other.run(mark), "SANDBOX_PAUSED", { effect: "none" });
      await box.resume();
      await sh(other, mark);
      expect(await count()).toBe(1);
    },
  ),

  pin<DockerBackend>("L7", "a name that is taken is a CONFLICT with no effect, which is not tried again", async (t) => {
    const create = async (nameKey: string): Promise<void> => {
      t.adopt((await t.driver.create({ ...bareSpec(t, 60_000), nameKey }, AbortSignal.timeout(60_000))).id);
    };
    const nameKey = randomBytes(16).toString("hex");
    await create(nameKey);
    await failure(create(nameKey), "CONFLICT", { effect: "none", retryable: false });
  }),

  pin<DockerBackend>("L9", "a container that is not sandport's is out of reach, by id and by name", async (t) => {
    const { engine } = t.backend;
    const name = t.unique("bystander");
    await engine.ask("POST", "/containers/create", {
      query: { name },
      body: { Image: "sandport-test/busybox", Labels: { name } },
    });
    t.defer(() => engine.ask("DELETE", `/containers/${name}`, { accept: [404] }));
    for (const key of [name, ...(await engine.containersWith(name))]) {
      expect(await t.provider().get(key)).toBeUndefined();
      await t.provider().terminate(key);
    }
    expect(await engine.containersWith(name)).toHaveLength(1);
  }),

  pin<DockerBackend>(
    "L15",
    "what the engine cannot give is refused with the remedy",
    { needs: ["resources"] },
    async (t) => {
      const provider = t.provider();
      expect((await failure(provider.create({ cpus: 1000 }), "INVALID_INPUT")).message).toMatch(/cpus must be at most/);
      await failure(provider.create({ image: "../containers/json?" }), "INVALID_INPUT");
      expect(t.created).toEqual([]);
    },
  ),
];
