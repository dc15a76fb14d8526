import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { describeUnless, missingProgram } from "../../../../tests/support/requirements.ts";
import { bundleCaller, openFolder, startCaller } from "../../test/namespaces/caller.ts";
import { processesOf } from "../../test/namespaces/host.ts";
import { missingFor } from "../../test/namespaces/variants.ts";
import { local } from "../local.ts";

const scratch = openFolder();
const home = join(scratch, "home");
afterAll(() => rmSync(scratch, { recursive: true }));

for (const [program, script, output] of [
  ["lscpu", "lscpu", /^CPU\(s\):\s+\d+/m],
  ["git", "git init -q . && git -c user.name=a -c user.email=a@b commit --allow-empty -m first", /root-commit/],
  ["/usr/bin/python3", "python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-4, -2]))'", /\[4, 2\]/],
  ["mvn", "mvn -v", /Apache Maven \d/],
  ["chromium", "echo '<script>document.write(6*7)</script>' >a.html; chromium --headless --dump-dom a.html", /42/],
]) {
  describeUnless(missingFor({}) ?? missingProgram(program), `the host's ${program}`, () => {
    it.concurrent("runs", async () => {
      await using box = await local({ runtime: "namespaces", home }).create();
      const { stdout, stderr, exitCode } = await box.run(script, { timeoutMs: 100_000 });
      expect({ stdout, exitCode }, stderr).toEqual({ stdout: expect.stringMatching(output), exitCode: 0 });
    });
  });
}

describeUnless(missingFor({}), "a sandbox", () => {
  it("gets none of the credentials that lie beside its programs' settings", async () => {
    const etc = join(scratch, "etc");
    const secrets = ["maven/settings.xml", "chromium.d/apikeys", "chromium/policies/managed/token.json", "npmrc"];
    const plant = (name, text) => {
      mkdirSync(join(etc, name, ".."), { recursive: true });
      writeFileSync(join(etc, name), text);
    };
    for (const name of [...secrets, "java-17/management/jmxremote.password", "ssl/private/key"]) plant(name, "planted");
    for (const name of ["maven/m2.conf", "java-17/jvm.cfg"]) plant(name, "planted");
    const script = 'cp -a /etc/ld.so.cache /etc/alternatives "$0" || :; mount --bind "$0" /etc; exec "$@"';
    const runner = ["unshare", "-Urm", "sh", "-ec", script, etc, process.execPath];
    const caller = startCaller({ program: bundleCaller(scratch), home: join(scratch, "planted"), runner });
    onTestFinished(caller.close);
    const { stdout } = await caller.run((await caller.create({})).ref, "grep -rl planted /etc | sort");
    expect(stdout).toBe("/etc/java-17/jvm.cfg\n/etc/maven/m2.conf\n");
  });

  it("does not fill up with the shells of providers that were never closed", async () => {
    await using box = await local({ runtime: "namespaces", home }).create();
    const request = () => local({ runtime: "namespaces", home }).connect(box.ref).run("true");
    for (let count = 0; count < 60; count++) await request();
    const processes = () => processesOf(box.id).length;
    await vi.waitFor(() => expect(processes()).toBeLessThan(50), 30_000);
  });
});
