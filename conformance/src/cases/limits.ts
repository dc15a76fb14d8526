import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { SandboxError } from "@sandport/core";
import { expect } from "vitest";
import { type Case, pin } from "../suite/case.ts";
import { sh } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";
import { dial } from "./network.ts";

function expectSent(t: Trial, limit: string, input: object): void {
  expect(t.wire.recorded("create").at(-1)).toMatchObject({ input });
  t.notes.push(`${limit} checked as sent, since this backend does not enforce it`);
}

export const limitCases: readonly Case[] = [
  pin("L15", "memoryMb is enforced", { needs: ["resources"] }, async (t) => {
    if (t.backend.unenforced?.includes("resources")) {
      await t.provider().create({ cpus: 2, memoryMb: 2048 });
      return expectSent(t, "resources", { cpus: 2, memoryMb: 2048 });
    }
    const box = await t.provider().create({ memoryMb: 192 });
    const fill = (mebibytes: number): string => `dd if=/dev/zero of=/dev/null count=1 bs=${mebibytes}M`;
    await sh(box, fill(16));
    // Some runtimes end the process, and some the whole sandbox.
    const fitted = await box.run(fill(400)).then(
      ({ ok }) => ok,
      (error: unknown) => !SandboxError.is(error, "OUTCOME_UNKNOWN") && Promise.reject(error),
    );
    expect(fitted).toBe(false);
  }),
  pin("L15", "cpus is enforced", { needs: ["resources"] }, async (t) => {
    const box = await t.provider().create({ cpus: 1 });
    if (t.backend.unenforced?.includes("resources")) return expectSent(t, "resources", { cpus: 1 });
    const spin = '(while :; do :; done) & pids="$pids $!"';
    const { stdout, durationMs } = await box.run(`${spin}; ${spin}; sleep 1; kill $pids; wait; times`);
    const seconds = [...stdout.matchAll(/(\d+)m ?([\d.]+)s/g)].map(([, m, s]) => Number(m) * 60 + Number(s));
    expect(seconds).toHaveLength(4);
    expect(seconds.reduce((sum, each) => sum + each) * 1000).toBeLessThan(durationMs * 1.3 + 100);
  }),
  pin(
    "L15",
    "egress is denied unless asked for, and the host's loopback is out of reach",
    { needs: ["egress"] },
    async (t) => {
      const box = await t.provider().create();
      if (t.backend.unenforced?.includes("egress")) return expectSent(t, "egress", { egress: undefined });
      let connections = 0;
      const server = createServer((socket) => socket.destroy(void connections++)).listen(0, "127.0.0.1");
      t.defer(() => server.close());
      await once(server, "listening");
      expect([(await box.run(dial((server.address() as AddressInfo).port))).ok, connections]).toEqual([false, 0]);
      // A microVM keeps its route, and is filtered from outside.
      if (t.driver.traits.isolation === "microvm") return;
      expect((await box.run("cat /proc/net/route")).stdout).not.toMatch(/^(?!lo\s)\S+\s+00000000\s/m);
    },
  ),
  pin("L15", "a sandbox with egress allowed works, and the driver is told", { needs: ["egress"] }, async (t) => {
    expect(await sh(await t.provider().create({ egress: "allow" }), "echo up")).toBe("up\n");
    expect(t.wire.recorded("create")).toMatchObject([{ input: { egress: "allow" } }]);
  }),
  pin(
    "L15",
    "a sandbox with a list of domains works, and the driver is told",
    { needs: ["egressDomains"] },
    async (t) => {
      const egress = { domains: ["example.com", "*.example.org"] };
      expect(await sh(await t.provider().create({ egress }), "echo up")).toBe("up\n");
      expect(t.wire.recorded("create")).toMatchObject([{ input: { egress } }]);
      t.notes.push("domain rules checked as sent, since the suite contacts no outside host");
    },
  ),
];
