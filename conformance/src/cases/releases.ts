import type { Channel, ChannelRequest } from "@sandport/core/driver";
import { type Guest, shellGuest } from "@sandport/core/internal";
import { expect } from "vitest";
import { withFirstGuest } from "../faults/first-guest.ts";
import { ALWAYS } from "../faults/wire.ts";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, type CaseOptions, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";

const SHELL_GUEST: CaseOptions = { except: ["B"] };

async function madeByFirstRelease(t: Trial): Promise<AnySandbox> {
  t.wire.inject("init", withFirstGuest, ALWAYS);
  const box = await t.provider().create({ env: { KEPT: "yes" } });
  t.wire.mend();
  expect(await sh(box, `ls /tmp/.sandport-*/${box.generation}`), "a folder that only that guest has").toContain(
    "bells",
  );
  return box;
}

function channelOf(t: Trial, { id }: AnySandbox): Channel {
  const channel = t.driver.channel?.(id) as Channel;
  t.defer(() => channel.close?.());
  return channel;
}

/** The guest's own client, which can ask for what no public method does. */
function guestOf(t: Trial, box: AnySandbox): Guest {
  const budgets = { readyMs: 60_000, requestMs: 60_000, retryMs: 60_000, terminateMs: 60_000, abandonMs: 150_000 };
  const context = { budgets: () => budgets, emit: () => {} };
  const options = { id: box.id, providerName: t.driver.name, context, channel: channelOf(t, box), lookUp: undefined };
  return shellGuest(options)(box.generation);
}

/** `run("echo $KEPT")`, word for word as 0.1.0 sends it. Its reply is in base64, which any channel can carry. */
function firstReleaseRun({ id, generation }: AnySandbox, home: string): string {
  const spec = String.raw`'sp_kind=command sp_started_at=1 sp_timeout=60000 sp_lease=12000 sp_leftovers=keep
sp_command() {
sp_inherit
sp_exec_script '\''echo $KEPT'\''
}'`;
  return String.raw`printf '<'; { if [ "$sp_home" = ${home} ] || { [ -r ${home}/guest.sh ] && sp_home=${home} && . ${home}/guest.sh; }
then sp_call 1 n ${id} ${generation} start j${"a".repeat(20)} b - 1500 '' ${spec} 2500 end 12000 65536 65536 0 0 0 0
else printf '\036%s %s\n' n blank n finished; fi
} | base64; printf '>'`;
}

export const releaseCases: readonly Case[] = [
  pin("R14", "an operation that the guest of 0.1.0 lacks is UNSUPPORTED", SHELL_GUEST, async (t) => {
    await guestOf(t, await t.box()).noteSetUp?.(undefined);
    const guest = guestOf(t, await madeByFirstRelease(t));
    const { message } = await failure(async () => guest.noteSetUp?.(undefined), "UNSUPPORTED", { effect: "none" });
    expect(message).toContain("older release");
  }),
  pin("R14", "an operation that today's guest lacks is UNSUPPORTED", SHELL_GUEST, async (t) => {
    const box = await t.box();
    t.wire.inject("stat", (call) => {
      const request = call.input as { script: ChannelRequest["script"] };
      request.script = request.script.replace(" stat ", " teleport ");
      return call.send();
    });
    await failure(box.files.stat("."), "UNSUPPORTED", { effect: "none" });
  }),
  pin("R14", "a short run on a sandbox of 0.1.0 is one request, from connect on", SHELL_GUEST, async (t) => {
    const { ref } = await madeByFirstRelease(t);
    const before = t.wire.calls.length;
    expect(await sh(t.provider().connect(ref), "echo $KEPT")).toBe("yes\n");
    // A slow machine may need a poll as well.
    const operations = t.wire.calls.slice(before).map(({ operation }) => operation);
    expect(operations.filter((operation) => !["poll", "watch"].includes(operation))).toEqual(["start"]);
  }),
  pin(
    "R14",
    "a snapshot of a sandbox of 0.1.0 restores with its env, under today's guest",
    { ...SHELL_GUEST, needs: ["snapshots"] },
    async (t) => {
      const snapshot = await t.snapshot(await madeByFirstRelease(t));
      const box = await t.provider().create({ snapshot });
      expect(await sh(box, "echo $KEPT $PYTHONUNBUFFERED")).toBe("yes 1\n");
    },
  ),
  pin("R14", "the client of 0.1.0 can run a command in today's sandbox", SHELL_GUEST, async (t) => {
    const box = await t.provider().create({ env: { KEPT: "yes" } });
    const script = firstReleaseRun(box, `/tmp/.sandport-${t.driver.name.replace(/\W/g, "-")}`);
    const reply = await channelOf(t, box).run(
      { operation: "start", script, timeoutMs: 60_000 },
      AbortSignal.timeout(60_000),
    );
    const [, base64 = ""] = /<([^<>]*)>/.exec(Buffer.from(reply).toString()) ?? [];
    expect(Buffer.from(base64, "base64").toString().split("\x1en ").slice(1)).toEqual([
      "started\n",
      "err 0 0\n",
      "out 0 4\nyes\n",
      expect.stringMatching(/^end exited 0 -?\d+ - 0 0\n$/),
      "finished\n",
    ]);
  }),
];
