import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { succeeded, useUsers } from "./users.ts";

const newUser = useUsers();

describe.concurrent("sandboxes that last", () => {
  test("are made, listed, used by name or id, and removed", async () => {
    const user = await newUser();
    const name = "my app's";
    const id = succeeded(await user.sandport("create", name, "--ttl", "1h", "-e", "A=kept")).trim();
    expect(succeeded(await user.sandport("ls"))).toMatch(
      new RegExp(`^ID +NAME +STATE +CREATED +EXPIRES\n${id} +${name} +running +\\d+s ago +in (60|59)m\n$`),
    );
    expect(succeeded(await user.sandport("--scope", "other", "ls", "-q"))).toBe("");

    succeeded(await user.sandport("exec", name, "--", "mkdir", "sub"));
    const outcome = await user.sandport(
      "exec",
      "-w",
      "sub",
      id.slice(0, -2),
      "sh",
      "-c",
      'echo "$A ${PWD##*/}"; exit 5',
    );
    expect(outcome).toEqual({ code: 5, stdout: "kept sub\n", stderr: "" });

    const removal = await user.sandport("rm", "nothing", id);
    expect(removal).toMatchObject({
      code: 125,
      stdout: `${id}\n`,
      stderr: expect.stringContaining('no sandbox "nothing"'),
    });
    expect(await user.sandboxes()).toEqual([]);
    expect(await user.sandport("rm", "-f", id)).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("do not share a name unless --if-missing says so", async () => {
    const user = await newUser();
    const id = succeeded(await user.sandport("create", "--name", "dev")).trim();
    expect(await user.sandport("create", "dev")).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("is taken"),
    });
    const again = JSON.parse(succeeded(await user.sandport("create", "dev", "--if-missing", "--json")));
    expect(again).toMatchObject({ id, name: "dev", created: false });
  });

  test("lose the command, and only that, on Ctrl-C", async () => {
    const user = await newUser();
    succeeded(await user.sandport("create", "dev"));
    const { child, printed, done } = user.start("exec", "dev", "sh", "-c", "echo $$; exec sleep 600");
    const pid = (await printed(/\d+\n/)).trim();
    child.kill("SIGINT");
    expect((await done).code).toBe(130);
    expect((await user.sandport("exec", "dev", "test", "-d", `/proc/${pid}`)).code).toBe(1);
  });

  test("copy in and out as docker does", async () => {
    const user = await newUser();
    const outcome = await user.sh(`set -e
      mkdir src back; echo one > src/a.txt
      sandport create dev > /dev/null
      sandport cp src dev:
      sandport cp src/. dev:flat
      echo piped | sandport cp - dev:flat/b.txt
      sandport cp dev:flat back
      sandport cp dev:src/a.txt renamed.txt
      sandport cp dev:flat/b.txt -
      cat back/flat/a.txt back/flat/b.txt renamed.txt`);
    expect(outcome).toEqual({ code: 0, stdout: "piped\none\npiped\none\n", stderr: "" });
  });

  test("show the logs of their workload and of detached jobs", async () => {
    const user = await newUser();
    const script = "seq 3; until [ -e stop ]; do sleep 0.1; done; echo last >&2";
    succeeded(await user.sandport("create", "web", "--", "sh", "-c", script));
    await vi.waitFor(async () => expect(succeeded(await user.sandport("logs", "web"))).toBe("1\n2\n3\n"), 60_000);
    const following = user.start("logs", "-f", "--tail", "2", "web");
    await following.printed(/3\n/);
    const job = succeeded(await user.sandport("exec", "-d", "web", "sh", "-c", "echo stopping; touch stop")).trim();
    expect(await following.done).toEqual({ code: 0, stdout: "2\n3\n", stderr: "last\n" });
    expect(succeeded(await user.sandport("logs", "-f", "web", job))).toBe("stopping\n");
  });

  test("list their jobs, signal them and end them", async () => {
    const user = await newUser();
    const script = "trap 'echo reloaded' HUP; echo up; while :; do sleep 600 & wait; done";
    succeeded(await user.sandport("create", "web", "--", "sh", "-c", script));
    await user.sandport("exec", "web", "false");
    expect(succeeded(await user.sandport("jobs", "web"))).toMatch(
      /^JOB +STATE.*\nworkload +running +\d+[sm] ago +-\n$/,
    );

    const following = user.start("logs", "-f", "web");
    await following.printed(/up\n/);
    succeeded(await user.sandport("kill", "-s", "hup", "web", "workload"));
    await following.printed(/reloaded\n/);
    expect(await user.sandport("kill", "web", "nothing", "workload")).toMatchObject({
      code: 125,
      stdout: "workload\n",
      stderr: expect.stringContaining("sandport jobs --all"),
    });
    expect(succeeded(await user.sandport("jobs", "-a", "web"))).toMatch(/\nworkload +cancelled .*\n\S+ +exited 1 /);
  });

  test("are selected by label, extended, and end when idle", async () => {
    const user = await newUser();
    succeeded(await user.sandport("create", "brief", "--label", "team=web", "--idle", "10s"));
    const id = succeeded(await user.sandport("create", "--label", "team=a=b c", "--label", "empty=")).trim();
    const expiresAt = succeeded(await user.sandport("extend", id, "3h")).trim();
    expect(Date.parse(expiresAt)).toBeGreaterThan(Date.now() + 2 * 3_600_000);
    expect(JSON.parse(succeeded(await user.sandport("ls", "--label", "team=a=b c", "--json")))).toMatchObject([
      { id, expiresAt, labels: { team: "a=b c", empty: "" } },
    ]);
    expect(succeeded(await user.sandport("ls", "-q", "--label", "team=a"))).toBe("");
    const withoutTheIdleOne = /^ID .* LABELS\n.* in 3h +'team=a=b c' empty=\n$/;
    await vi.waitFor(async () => expect(succeeded(await user.sandport("ls"))).toMatch(withoutTheIdleOne), {
      timeout: 90_000,
      interval: 2000,
    });
  });

  test("get their upload before their workload, less what is left out, and can be copied", async () => {
    const outcome = await (await newUser()).sh(`set -e
      mkdir -p app/{src,dist}; echo dist > app/.gitignore; touch app/{.env,src/a.ts,src/b.log,dist/a.js}
      sandport create dev -e A=kept --upload app --gitignore --exclude .env -- ls -A > /dev/null
      sandport logs -f dev
      sandport run --from dev --download src --exclude '*.log' printenv A
      sandport cp --exclude a.ts dev:src back
      find src back -type f`);
    expect(outcome).toEqual({ code: 0, stdout: ".gitignore\nsrc\nkept\nsrc/a.ts\nback/b.log\n", stderr: "" });
  });

  test("have their ports forwarded, until they are gone", async () => {
    const user = await newUser();
    // Debian always has perl.
    const server = `use IO::Socket; $s = IO::Socket::INET->new(LocalPort => 8000, Listen => 1); $| = 1; print "up";
      while ($c = $s->accept) { print $c "hello"; close $c }`;
    succeeded(await user.sandport("create", "web", "--", "perl", "-e", server));
    await user.start("logs", "-f", "web").printed(/up/);
    const { printed, done } = user.start("forward", "web", "0:8000");
    const { port } = new URL(await printed(/^http:\/\/127\.0\.0\.1:\d+\n/));
    expect(await text(connect(Number(port), "127.0.0.1"))).toBe("hello");
    const taken = await user.sandport("forward", "web", "0:8000", `${port}:8000`);
    expect(taken).toEqual({ code: 125, stdout: "", stderr: expect.stringContaining("0:PORT for a free one") });
    succeeded(await user.sandport("rm", "web"));
    expect(await done).toMatchObject({ code: 125, stderr: expect.stringContaining("is gone") });
  });

  test("are saved as snapshots, until those are deleted", async () => {
    const user = await newUser();
    succeeded(await user.sh("echo saved > note; sandport create dev --upload note"));
    const snapshot = succeeded(await user.sandport("snapshot", "dev")).trim();
    expect(succeeded(await user.sandport("run", "--snapshot", snapshot, "cat", "note"))).toBe("saved\n");
    expect(succeeded(await user.sandport("snapshot", "--list")).split(/\s+/)).toContain(snapshot);
    succeeded(await user.sandport("snapshot", "--delete", snapshot));
    expect((await user.sandport("run", "--snapshot", snapshot, "true")).code).toBe(125);
  });

  test("are collected by gc only when old, and not in a dry run", async () => {
    const user = await newUser();
    const id = succeeded(await user.sandport("create")).trim();
    expect(JSON.parse(succeeded(await user.sandport("gc", "--json")))).toEqual([]);
    expect(succeeded(await user.sandport("gc", "--older-than", "0", "--dry-run"))).toMatch(
      `would delete   sandbox   ${id}`,
    );
    expect(await user.sandboxes()).toHaveLength(1);
    expect(succeeded(await user.sandport("gc", "--older-than", "0"))).toContain(id);
    expect(await user.sandboxes()).toEqual([]);
  });
});
