import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, type CaseOptions, pin } from "../suite/case.ts";
import { expectBytes, failure, sh, until } from "../suite/checks.ts";
import { echoServer, exchange } from "../suite/sockets.ts";
import type { Trial } from "../suite/trial.ts";
import { serve } from "./network.ts";

const SHELL_GUEST: CaseOptions = { except: ["B"] };

/** Below the range from which the kernel picks a client's port. */
const unusedPort = (): number => randomInt(10_000, 30_000);

/** A sandbox of the case's own, so that every job and request in it is the case's. */
async function withServer(t: Trial, script: (port: number) => string): Promise<{ box: AnySandbox; port: number }> {
  const [box, port] = [await t.provider().create(), unusedPort()];
  await (await box.start(script(port))).waitFor({ port });
  return { box, port };
}

const runningJobs = async (box: AnySandbox): Promise<number> => (await box.jobs()).filter(({ end }) => !end).length;

export const tunnelCases: readonly Case[] = [
  pin("I3", "connections share one job, keep their bytes through faults, and go with it", SHELL_GUEST, async (t) => {
    const { box, port } = await withServer(t, echoServer);
    const forward = await box.forward(port);
    t.defer(() => forward.close());
    for (const fault of ["drop-reply", "duplicate-request", "cut-reply"] as const) {
      t.wire.inject("input", fault);
      t.wire.inject("poll", fault);
    }
    // The last bytes could be the start of a UTF-8 character, which a job's output holds back.
    const messages = [0, 1, 300, 70_000, 400_000].map((size) => Buffer.concat([randomBytes(size), Buffer.of(0xf0)]));
    const echoes = await Promise.all(messages.map((bytes) => exchange(forward, bytes)));
    for (const [index, echo] of echoes.entries()) expectBytes(echo, messages[index] as Buffer);

    const open = connect(forward.port, forward.host);
    for (const byte of [0xf0, 0, 10]) {
      open.write(Buffer.of(byte));
      expect(await once(open, "data")).toEqual([Buffer.of(byte)]);
    }
    expect([t.wire.hits, await runningJobs(box)]).toEqual([6, 2]);
    const [[cut]] = await Promise.all([once(open, "error"), forward.close()]);
    expect([cut.code, await runningJobs(box)]).toEqual(["ECONNRESET", 1]);
    await expect(exchange(forward, "")).rejects.toMatchObject({ code: "ECONNREFUSED" });
  }),

  pin("I3", "fetch gives a server's response, and no effect where nothing listens", SHELL_GUEST, async (t) => {
    const { box, port } = await withServer(t, serve);
    const page = randomBytes(200_000);
    await box.files.write("page", page);
    const [found, missing] = await Promise.all([box.fetch(port, "/page"), box.fetch(port, "/none")]);
    expect([found.status, missing.status]).toEqual([200, 404]);
    expectBytes(Buffer.from(await found.arrayBuffer()), page);
    await missing.body?.cancel();
    await failure(box.fetch(port + 1, "/"), "GUEST_REFUSED", { effect: "none", errno: "ECONNREFUSED" });
    await until("the idle tunnel's job has ended", async () => (await runningJobs(box)) === 1);
  }),

  pin("I3", "a process that has fetched exits by itself", SHELL_GUEST, async (t) => {
    const { box, port } = await withServer(t, serve);
    await sh(box, "printf hello >page");
    const child = t.child({ ref: box.ref, port }, async (provider, input, report) => {
      report(await (await provider.connect(input.ref).fetch(input.port, "/page")).text());
    });
    expect([await child.next(), await child.exited]).toEqual(["hello", 0]);
  }),

  pin("I3", "bad input is refused before anything is sent", SHELL_GUEST, async (t) => {
    const box = await t.box();
    const before = t.wire.count("*");
    await failure(box.fetch(0, "/"), "INVALID_INPUT");
    await failure(box.fetch(80, "@localhost/"), "INVALID_INPUT");
    await failure(box.fetch(80, "/", { body: "with GET" }), "INVALID_INPUT");
    const { message } = await failure(box.fetch(80, "/", { headers: { token: "sec\nret" } }), "INVALID_INPUT");
    expect(message).not.toContain("sec");
    await failure(box.fetch(80, "/", { signal: AbortSignal.abort() }), "ABORTED", { effect: "none" });
    await failure(box.forward(80, { hostPort: 65_536 }), "INVALID_INPUT");
    expect(t.wire.count("*")).toBe(before);
  }),
];
