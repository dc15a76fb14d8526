// Run by .ci/test-limits.sh, as root in a throwaway machine with cgroup v2. It rearranges that machine's cgroups.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "@sandport/core";
import { namespacesWarnings } from "../../src/namespaces/availability.ts";
import { processesOf } from "./host.ts";
import { namespacesVariant } from "./variants.ts";

const MOUNT = "/sys/fs/cgroup";
const USER = 54321;
const SLOW = { requestMs: 300_000, readyMs: 300_000 };

const home = mkdtempSync(join(tmpdir(), "limits-"));
const open = () => namespacesVariant({ home, budgets: SLOW });
const sh = async (box: Sandbox, script: string) => (await box.run(script)).stdout.trim();
const leftOver = () => execFileSync("find", [MOUNT, "-name", "sandport-*"], { encoding: "utf8" }).trim();
const ownGroup = () => join(MOUNT, readFileSync("/proc/self/cgroup", "utf8").trim().replace("0::", ""));

async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  for (const end = Date.now() + 120_000; !(await holds()); await sleep(500)) assert(Date.now() < end, what);
}

/** `find` fails when a cgroup goes from under it. */
const nothingLeft = () =>
  until("the cgroup is removed", () => !spawnSync("find", [MOUNT, "-name", "sandport-*"]).stdout.length);

const enforcement = {
  async "memoryMb and cpus hold, and code inside can read but not lift them"() {
    await using box = await open().create({ cpus: 0.5, memoryMb: 128 });
    assert.equal(await sh(box, `cd ${MOUNT}; cat cpu.max memory.max pids.max`), `50000 100000\n${128 << 20}\n4096`);
    assert.match((await box.run(`echo max >${MOUNT}/memory.max`)).stderr, /Read-only/);
    assert.equal(await sh(box, "node -p 'process.constrainedMemory()'"), `${128 << 20}`);
    const fill = async (mb: number) => (await box.run(`dd if=/dev/zero of=/dev/null count=1 bs=${mb}M`)).exitCode;
    assert.deepEqual([await fill(16), await fill(200), await fill(16)], [0, 137, 0]);

    const usedMs = async () => Number(/usage_usec (\d+)/.exec(await sh(box, `cat ${MOUNT}/cpu.stat`))?.[1]) / 1000;
    const [began, before] = [performance.now(), await usedMs()];
    await box.run("timeout 10 sh -c 'while :; do :; done'");
    const share = ((await usedMs()) - before) / (performance.now() - began);
    assert(share > 0.2 && share < 0.55, `it used ${share} processors`);
    // What systemd does when none of its own units needs the controller.
    assert.throws(() => writeFileSync(join(ownGroup(), "../cgroup.subtree_control"), "-cpu"), /EBUSY/);
  },

  async "a sandbox stops at its process limit, and lives through it"() {
    writeFileSync(join(ownGroup(), "pids.max"), "60");
    await using box = await open().create();
    writeFileSync(join(ownGroup(), "pids.max"), "max");
    const inner = join(leftOver(), "sandbox");
    const stop = join(home, "namespaces/sandboxes", box.id, "files/workspace/stop");
    // Takes every place that comes free, but never more than 200.
    const hog = 'until (-e "stop" || @all > 200) { $pid = fork // next; $pid or sleep 600, exit; push @all, $pid }';
    await box.run(`perl -e '${hog} kill 9, @all; 1 while wait > 0' >/dev/null 2>&1 &`).catch(() => {});
    await until("the limit is reached", () => /max [1-9]/.test(readFileSync(join(inner, "pids.events"), "utf8")));
    assert(Number(readFileSync(join(inner, "pids.current"), "utf8")) <= 60);
    // Each of these makes the first process fork.
    const crowded = namespacesVariant({ home, budgets: { retryMs: 5000, requestMs: 5000 } });
    await Promise.allSettled([1, 2, 3].map(() => crowded.connect(box.ref).run("true", { timeoutMs: 5000 })));
    writeFileSync(stop, "");
    await until("places are free", () => Number(readFileSync(join(inner, "pids.current"), "utf8")) < 30);
    assert.equal(await sh(open().connect(box.ref), "echo alive"), "alive");
  },

  async "a sandbox keeps the limits of its caller"() {
    writeFileSync(join(ownGroup(), "memory.max"), "1G");
    await using plain = await open().create();
    assert.equal(leftOver(), "", `${plain.id} left the caller's cgroup`);
    await using limited = await open().create({ cpus: 1 });
    writeFileSync(join(ownGroup(), "memory.max"), "max");
    assert.equal(await sh(limited, `cat ${MOUNT}/memory.max`), `${1 << 30}`);
  },

  async "the least memory is enough to start in"() {
    await using box = await open().create({ memoryMb: 16 });
    assert.equal(await sh(box, "echo up"), "up");
  },

  async "nothing is left by a create that fails"() {
    const mounts = [{ hostPath: "/usr/share", path: "/usr/no-such-folder" }];
    await assert.rejects(open().create({ cpus: 1, mounts }), { code: "INVALID_INPUT" });
  },

  async "nothing is left at the end of a lifetime"() {
    await open().create({ memoryMb: 64, ttlMs: 20_000 });
    assert.notEqual(leftOver(), "");
    await nothingLeft();
  },

  async "nothing is left when the supervisor is killed"() {
    const { id } = await open().create({ memoryMb: 64 });
    process.kill(processesOf(id).find(({ parent }) => parent === process.pid)?.pid ?? Number.NaN, "SIGKILL");
    await nothingLeft();
  },

  async "the next look removes what is left when all its processes are killed at once"() {
    const { id } = await open().create({ memoryMb: 64 });
    process.kill(-(processesOf(id).find(({ parent }) => parent === process.pid)?.pid ?? Number.NaN), "SIGKILL");
    await until("its processes are dead", () => processesOf(id).length === 0);
    assert.notEqual(leftOver(), "");
    assert.deepEqual(await open().list(), []);
  },
};

function refusal(reason: RegExp, processLimit: string) {
  return {
    async "limits are refused with the reason, and a sandbox without them runs"() {
      await assert.rejects(open().create({ memoryMb: 64 }), { code: "UNSUPPORTED", message: reason });
      assert.match((await namespacesWarnings()).join(), reason);
      await using box = await open().create();
      assert.equal(await sh(box, `cat ${MOUNT}/pids.max`), processLimit);
    },
  };
}

/** Laid out as systemd does. `delegated` and all below it belong to the user. */
const callers = {
  root: { uid: 0, group: "system.slice/app.service", delegated: undefined, checks: enforcement },
  "a user with a cgroup": {
    uid: USER,
    group: "user.service/app.slice/run.scope",
    delegated: "user.service",
    checks: enforcement,
  },
  "a user with no cpu controller": {
    uid: USER,
    group: "old.slice/user.service/run.scope",
    delegated: "old.slice/user.service",
    checks: refusal(/not given: cpu\./, "4096"),
  },
  "a user with no cgroup": {
    uid: USER,
    group: "user.slice/session.scope",
    delegated: undefined,
    checks: refusal(/may not make one in .*user\.slice\. .*systemd-run/, ""),
  },
};

function runEachCaller(): void {
  writeFileSync(join(MOUNT, "cgroup.subtree_control"), "+cpu +memory +pids");
  for (const [name, { uid, group, delegated }] of Object.entries(callers)) {
    mkdirSync(join(MOUNT, group), { recursive: true });
    const steps = group.split("/");
    for (let depth = 1; depth < steps.length; depth++) {
      writeFileSync(join(MOUNT, ...steps.slice(0, depth), "cgroup.subtree_control"), "+memory +pids");
    }
    if (delegated) execFileSync("chown", ["-R", `${uid}`, join(MOUNT, delegated)]);
    const enter = ["-c", 'echo $$ >"$0" && exec "$@"', join(MOUNT, group, "cgroup.procs")];
    const become = ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"];
    const { status } = spawnSync("sh", [...enter, ...become, ...process.argv, name], { stdio: "inherit", cwd: "/" });
    if (status !== 0) process.exitCode = 1;
  }
}

async function runChecks(caller: keyof typeof callers): Promise<void> {
  for (const [title, check] of Object.entries(callers[caller].checks)) {
    try {
      await check();
      assert.equal(leftOver(), "", "a cgroup was left");
      console.log(`passed as ${caller}: ${title}`);
    } catch (error) {
      console.log(`FAILED as ${caller}: ${title}\n`, error);
      process.exitCode = 1;
    }
  }
  process.exit();
}

assert(hostname() === "test-vm" && existsSync(join(MOUNT, "cgroup.controllers")), "Run .ci/test-limits.sh instead.");
const caller = process.argv[2] as keyof typeof callers | undefined;
if (caller) void runChecks(caller);
else runEachCaller();
