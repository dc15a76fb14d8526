import type { Sandbox, SandboxProvider } from "@sandport/core";
import { startGcpEmulator } from "@sandport/emulators";
import { gcp } from "@sandport/provider-gcp";
import { describe, expect, test } from "vitest";
import type { CommandLimits } from "../src/model/limits.ts";
import { GAP, SURVIVORS, withBadEndings } from "./bad-endings.ts";
import { useLocalProvider } from "./local-provider.ts";
import { overriding } from "./overriding.ts";

/** What a scripted model asks for, one tool call at a time. */
export type Step = { run: string } | { write: string; content: string } | { read: string };

/** Plays the steps through a real framework, and gives what the model was shown after each. */
export type Play = (provider: SandboxProvider, steps: Step[], limits: CommandLimits) => Promise<string[]>;

const PATIENT = { timeoutMs: 60_000 };
const COUNT = "echo once >> count.txt; echo counted";

/** The same story for every framework. */
export function describeAgentStory(play: Play): void {
  describe.concurrent("an agent", () => {
    const local = useLocalProvider();

    test("writes a file, runs it, reads the result and meets a failure, on the local sandbox", () => work(local));

    test("does the same on a cloud that drops a reply, and its command runs once", async () => {
      await using cloud = await startGcpEmulator({ backing: local });
      const events: string[] = [];
      await using provider = gcp({ ...cloud.options, onEvent: ({ type }) => events.push(type) });
      await work(beforeCommand(provider, COUNT, () => cloud.inject("drop-reply", { operation: "execute" })));
      expect(events).toContain("recovery");
    });

    test.for(["the local sandbox", "a cloud"])("is told of a timeout on %s", async (where) => {
      await using cloud = where === "a cloud" ? await startGcpEmulator({ backing: local }) : undefined;
      await using remote = cloud && gcp(cloud.options);
      const [shown] = await play(remote ?? local, [{ run: "sleep 600" }], { timeoutMs: 500 });
      expect(shown).toContain("timed out after 0.5 s");
    });

    test("keeps its sandbox through a command that is longer than the sandbox's lifetime", async () => {
      const shortLived = overriding(local, { create: (options) => local.create({ ...options, ttlMs: 15_000 }) });
      const [shown] = await play(shortLived, [{ run: "sleep 18; echo $((40 + 2))nd" }], {
        ...PATIENT,
        keepAliveMs: 15_000,
      });
      expect(shown).toContain("42nd");
    });

    test("is told of processes that could not be stopped, and of output that was lost", async () => {
      const [shown] = await play(withBadEndings(local), [{ run: "sleep 600" }], { timeoutMs: 500 });
      expect(shown).toContain(SURVIVORS);
      expect(shown).toContain(GAP);
    });

    test("is told that a command may have run, and is not invited to retry, when nobody can know", async () => {
      await using cloud = await startGcpEmulator({ backing: local });
      await using provider = gcp({ ...cloud.options, budgets: { retryMs: 1500 } });
      const outage = () => cloud.inject("drop-reply", { operation: "execute", times: 1000 });
      const [shown] = await play(beforeCommand(provider, COUNT, outage), [{ run: COUNT }], PATIENT);
      expect(shown).toContain("the command may have run");
      expect(shown).not.toMatch(/try again|fix your mistake/i);
    });
  });

  async function work(provider: SandboxProvider): Promise<void> {
    const steps = {
      write: { write: "sum.sh", content: "echo $((40 + 2)) > result.txt\n" },
      run: { run: "sh sum.sh" },
      read: { read: "result.txt" },
      count: { run: COUNT },
      counted: { run: "echo lines=$(wc -l < count.txt)" },
      fail: { run: "echo broken >&2; exit 3" },
      serve: { run: "sleep 600 & echo $! > server.pid" },
      served: { run: 'kill -0 "$(cat server.pid)" && echo still-there' },
      flood: { run: "seq 1 50000" },
    };
    const shown = await play(provider, Object.values(steps), PATIENT);
    const after = Object.fromEntries(Object.keys(steps).map((name, index) => [name, shown[index]]));
    expect(after.read).toContain("42");
    expect(after.count).toContain("counted");
    expect(after.counted).toContain("lines=1");
    expect(after.fail).toContain("broken");
    expect(after.fail).toMatch(/code\W+3/i);
    expect(after.served).toContain("still-there");
    expect(after.flood).toContain("50000");
    expect(after.flood).toMatch(/were cut|showing last/);
    expect(after.flood.length).toBeLessThan(40_000);
  }
}

/** The provider, with `act` called just before any of its sandboxes is given `command`. */
function beforeCommand(provider: SandboxProvider, command: string, act: () => void): SandboxProvider {
  const watched = (sandbox: Sandbox) => {
    const watch = (method: "run" | "start") => (given: string, options: object) => {
      if (given === command) act();
      return sandbox[method](given, options);
    };
    return overriding(sandbox, { run: watch("run"), start: watch("start") });
  };
  return overriding(provider, { create: async (options: object) => watched(await provider.create(options)) });
}
