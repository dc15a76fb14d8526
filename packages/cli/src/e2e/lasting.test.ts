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

  test("are saved as snapshots, until those are deleted", async () => {
    const user = await newUser();
    succeeded(await user.sh("echo saved > note; sandport create dev --upload note"));
    const snapshot = succeeded(await user.sandport("snapshot", "dev")).trim();
    expect(succeeded(await user.sandport("run", "--snapshot", snapshot, "cat", "note"))).toBe("saved\n");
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
