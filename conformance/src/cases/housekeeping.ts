import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure, sh } from "../suite/checks.ts";

const empty = (folder: string): string => `rm -rf ${folder}/* ${folder}/.[!.]*`;

const TIDYING = [
  empty("/tmp"),
  "rm -rf /tmp",
  empty('"$HOME"'),
  'rm -rf "$HOME"',
  empty('"$PWD"'),
  'rm -rf "$PWD"',
  "rm -rf /var/tmp/*",
];

/** `pkill`, which some images lack. It spares the shell that runs it. */
const killByName = (names: string): string => `for process in /proc/[0-9]*; do
  read -r name <$process/comm && case $name in ${names}) [ $process = /proc/$$ ] || kill -KILL \${process#/proc/} ;; esac
done 2>/dev/null; true`;

async function expectWorking(box: AnySandbox): Promise<void> {
  const script = 'for folder in . "$HOME" "$TMPDIR"; do echo >"$folder/proof" || exit; done; pwd';
  expect(await sh(box, script)).toBe(`${box.workdir}\n`);
}

export const housekeepingCases: readonly Case[] = [
  pin(
    "R3",
    "keys, env and running jobs survive emptying or removing /tmp, HOME and the workdir",
    { except: ["B"] },
    async (t) => {
      const box = await t.provider().create({ env: { KEPT: "yes" } });
      const keyed = (): Promise<unknown> => box.run("cat /proc/sys/kernel/random/uuid", { idempotencyKey: "key" });
      const [first, job] = [await keyed(), await box.start("read -r line; echo got $line", { openStdin: true })];
      const mayLoseTmp = t.driver.privateVarTmp;
      if (!mayLoseTmp) t.notes.push("/tmp was spared, since the driver gives the guest no /var/tmp.");
      for (const script of TIDYING.slice(mayLoseTmp ? 0 : 2)) {
        expect(await box.run(script), script).toMatchObject({ status: "exited" });
        await expectWorking(box);
      }
      expect([await keyed(), await sh(box, "echo $KEPT")]).toEqual([first, "yes\n"]);
      await job.write("input\n");
      expect(await job.wait()).toMatchObject({ exitCode: 0, stdout: "got input\n" });
      expect((await t.provider().get(box.id))?.generation).toBe(box.generation);
    },
  ),
  pin("R3", "the next command works after processes are ended by name", async (t) => {
    const box = await t.provider().create();
    for (const names of ["*node*", "python*", "sleep|dd|cat", "bash", "*sh|busybox"]) {
      // Ending a shell may end this very command, or its supervisor.
      await box.run(killByName(names)).catch((error: unknown) => failure(Promise.reject(error), "OUTCOME_UNKNOWN"));
      await expectWorking(box);
    }
    expect(await box.run("sleep 600", { timeoutMs: 300 })).toMatchObject({ status: "timed-out" });
  }),

  pin(
    "R4",
    "a command that destroys the guest's records is told so, and so is the next",
    { except: ["B"] },
    async (t) => {
      const box = await t.provider().create();
      const folder = `.sandport-${t.driver.name.replace(/\W/g, "-")}`;
      const { message } = await failure(
        box.run(`rm -rf /var/tmp/${folder} /tmp/${folder}; sleep 600`),
        "OUTCOME_UNKNOWN",
      );
      const next = await failure(box.run("true"), "SANDBOX_GONE", { effect: "none" });
      expect([message, next.message]).toEqual([expect.stringMatching(/records/), expect.stringMatching(/records/)]);
      expect(t.wire.calls.filter(({ signal }) => signal.aborted).length, "requests that ran out of time").toBe(0);
    },
  ),
];
