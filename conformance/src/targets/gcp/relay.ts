import { randomBytes } from "node:crypto";
import { inspect } from "node:util";
import { gcpSandbox } from "@sandport/emulators/internal";
import { expect } from "vitest";
import { pin } from "../../suite/case.ts";
import { expectBytes, failure, sh } from "../../suite/checks.ts";
import { answer, type GcpBackend, intercept, ownCloud } from "./backend.ts";

export const relayCases = [
  pin<GcpBackend>("L10", "each of the service's words for gone is SANDBOX_GONE, and deletes nothing", async (t) => {
    const { provider, cloud, count } = await ownCloud(t);
    const box = await provider.create();
    const { resource } = gcpSandbox(cloud, box.id);
    const ways = [
      () => Object.assign(resource, { state: "STATE_TERMINATED" }),
      () => cloud.sandboxes.delete(resource.name),
      () => Object.assign(cloud.switches, { executeAfterDelete: 400 }),
      () => cloud.expired.add(resource.name),
      () => Object.assign(cloud.switches, { getAfterExpiry: 400 }),
    ];
    for (const end of ways) {
      end();
      await failure(provider.connect(box.ref).run("true"), "SANDBOX_GONE", { effect: "none" });
      expect(await provider.get(box.id)).toBeUndefined();
    }
    expect(count("delete")).toBe(0);
  }),

  pin<GcpBackend>("D8", "a relayed 404 is no gone sandbox, and a read that met one is sent again", async (t) => {
    const box = await t.box();
    const path = t.unique();
    await box.files.write(path, "kept");
    const failures = [answer({ detail: "Not Found" }, 404), answer("oops", 500), undefined];
    const sent = intercept(t, box, (_, forward) => (failures.length > 0 ? failures.shift() : forward()));
    expect(await box.files.readText(path)).toBe("kept");
    expect(sent).toHaveLength(4);
  }),

  pin<GcpBackend>("V6", "a server that repeats the request in its error leaks nothing of it", async (t) => {
    const box = await t.box({ budgets: { retryMs: 100 } });
    intercept(t, box, (sent) => answer({ detail: [{ input: "hunter2", sent }] }, 422));
    const error = await failure(box.run("true", { env: { PASSWORD: "hunter2" } }), "OUTCOME_UNKNOWN");
    expect(inspect(error, { depth: null })).toContain("Execution Failed");
    expect(inspect(error, { depth: null })).not.toContain("hunter2");
  }),

  pin<GcpBackend>("R8", "the shell that serves a call does not show the call, or pass it on", async (t) => {
    const box = await t.box();
    const secret = t.unique();
    const listing = await box.run(`cat /proc/[0-9]*/cmdline; env | cut -d= -f1 # ${secret}`, {
      env: { A: `A=${secret}` },
    });
    const names = listing.stdout.split(/[\0\n]/);
    expect(names).toContain("PATH");
    expect(names).not.toContain("SANDPORT_SCRIPT");
    // Only on the plain protocol is the shell that serves a call also the one that runs its command.
    expect(listing.stdout).not.toContain(t.backend.runtime === "plain-agent" ? secret : `A=${secret}`);
  }),

  pin<GcpBackend>(
    "D2",
    "a call that wakes a sandbox which someone else paused is sent again",
    { except: ["B2"] },
    async (t) => {
      const box = await t.box();
      gcpSandbox(t.backend.cloud, box.id).resource.state = "STATE_PAUSED";
      expect(await sh(box, "echo awake")).toBe("awake\n");
    },
  ),
];

export const foreignAgentCase = pin<GcpBackend>("V4", "any agent that speaks the plain protocol will do", async (t) => {
  const { provider } = await ownCloud(t, {
    container({ body }, forward) {
      const { v, op, command, timeoutMs, env } = JSON.parse(body.toString());
      return forward(Buffer.from(JSON.stringify({ v, op, command, timeoutMs, env })));
    },
  });
  const bytes = randomBytes(2_000_000);
  const box = await provider.create({ env: { GREETING: "hi" }, files: { big: bytes } });
  expect(await sh(box, 'touch "$HOME/mark" && echo "$GREETING"')).toBe("hi\n");
  expectBytes(await box.files.read("big"), bytes);
});
