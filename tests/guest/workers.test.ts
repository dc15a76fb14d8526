// The guest keeps processes ready between jobs. They must not pile up, and a job must not depend on their being alive.
import { describe, test, vi } from "vitest";
import { bareMachine, canStart, STATE } from "./bare-machine.ts";

const PATIENT = { timeout: 60_000 };

/** The pids of the workers that hold an inbox open. */
async function workers(machine) {
  const pids = await machine.shell(`for inbox in ${STATE}/workers/*[0-9]; do
    pid=\${inbox##*/}; pid=\${pid%:*}; [ ! /proc/$pid/fd/7 -ef "$inbox" ] || echo $pid
  done`);
  return pids.split("\n").slice(0, -1);
}

describe.skipIf(!canStart && !process.env.CI).concurrent("the guest's workers (need unshare)", () => {
  test("are as many as the jobs, and fall back to two", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    const jobs = await Promise.all(Array.from({ length: 8 }, () => box.start("sleep 600")));
    expect((await workers(machine)).length).toBeGreaterThanOrEqual(8);
    await Promise.all(jobs.map((job) => job.cancel()));
    await expect.poll(() => workers(machine), PATIENT).toHaveLength(2);
  });

  test("are replaced when they are killed while idle", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    await box.run("true");
    await expect.poll(() => workers(machine), PATIENT).toHaveLength(2);
    await machine.shell(`kill -KILL ${(await workers(machine)).join(" ")}`);
    expect((await box.run("echo once >>count; cat count")).stdout).toBe("once\n");
  });

  test("lose no job when the leaders that wait for one are killed", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    await box.run("true");
    const leaders = () => machine.shell("grep -l 'sp_lea[d]' /proc/[0-9]*/environ | cut -d/ -f3 | xargs");
    await expect.poll(leaders, PATIENT).toMatch(/\d/);
    await machine.shell(`kill -KILL ${await leaders()}`);
    expect((await box.run("echo once >>count; cat count")).stdout).toBe("once\n");
  });

  test("leave no output on disk for long, once its caller has it", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    await box.run("echo first-output");
    const kept = () => machine.shell(`cat ${STATE}/output/*; true`);
    expect(await kept()).toContain("first-output");
    await expect.poll(() => box.run("true").then(kept), PATIENT).not.toContain("first-output");
  });

  test("are traced, each under its role, in a sandbox made with SANDPORT_TRACE_GUEST=1", { concurrent: false }, async ({
    expect,
  }) => {
    await using machine = await bareMachine();
    vi.stubEnv("SANDPORT_TRACE_GUEST", "1");
    const box = await machine.provider.create().finally(() => vi.unstubAllEnvs());
    expect(await box.run("echo out; echo err >&2")).toMatchObject({ stdout: "out\n", stderr: "err\n" });
    const roles = () =>
      machine.shell("grep -aoE '[+][a-z]+: ' /var/tmp/.sandport-bare/trace | tr -d + | sort -u | xargs");
    await expect.poll(roles, PATIENT).toBe("call: cleaner: dispatcher: leader: pump: watchdog: worker:\n");
  });

  test("give commands a SHELL where the image has none", async ({ expect }) => {
    await using machine = await bareMachine();
    const box = await machine.provider.create();
    expect((await box.run(["env"])).stdout).toMatch(/^SHELL=\/.*sh$/m);
  });
});
