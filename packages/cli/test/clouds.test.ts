import { describe, expect, test } from "vitest";
import { succeeded, type User, useUsers } from "./users.ts";

const newUser = useUsers();

/** A user whose shell has the variables that `sandport emulate` printed. */
async function emulating(...args: string[]): Promise<User & AsyncDisposable> {
  const host = await newUser();
  const { child, printed, done } = host.start("emulate", ...args);
  const exports = await printed(/(TEMPLATE|PROFILE)=''\n/);
  const variables = succeeded(await host.sh(`${exports} env | grep -E '^(SANDPORT_(PROVIDER|GCP|AWS)|AWS)'`));
  const user = await newUser(
    Object.fromEntries(
      variables
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split(/=(.*)/)),
    ),
  );
  return {
    ...user,
    async [Symbol.asyncDispose]() {
      child.kill("SIGINT");
      expect((await done).code).toBe(130);
      expect(succeeded(await host.sandport("ls", "-q", "--scope", "sandport-emulator"))).toBe("");
    },
  };
}

async function actions(user: User, ...args: string[]): Promise<string[]> {
  const { changes } = JSON.parse(succeeded(await user.sandport("provision", ...args, "--json")));
  return changes.map(({ action, kind }: Record<string, string>) => `${action} ${kind}`);
}

describe.concurrent("on an emulator", { timeout: 300_000 }, () => {
  test.for(["gcp", "aws"])("the sandbox commands work on %s", async (cloud) => {
    await using user = await emulating(cloud);
    const outcome = await user.sh(`set -e
      echo hello > note
      sandport create dev --upload note > /dev/null
      echo piped | sandport exec dev cat note -
      sandport rm dev`);
    expect(outcome).toEqual({ code: 0, stdout: "hello\npiped\ndev\n", stderr: "" });
    const [finding] = JSON.parse(succeeded(await user.sandport("doctor", "--provider", cloud, "--try", "--json")));
    expect(finding).toMatchObject({ provider: user.env.SANDPORT_PROVIDER, status: "ready" });
  });

  test("provision gcp is safe to repeat, and gc and --destroy undo it", async () => {
    await using user = await emulating("gcp");
    expect(await actions(user, "gcp", "--dry-run")).toEqual(["create engine", "create template"]);
    expect(succeeded(await user.sandport("provision", "gcp"))).toMatch(
      /^created +engine.*created +template.*SANDPORT_GCP_ENGINE=projects/s,
    );
    expect(await actions(user, "gcp")).toEqual(["keep engine", "keep template"]);
    expect(succeeded(await user.sandport("gc", "--older-than", "0"))).toMatch(/^deleted +template/);
    expect(await actions(user, "gcp", "--destroy")).toEqual(["delete engine"]);
    expect(await actions(user, "gcp", "--destroy")).toEqual([]);
  });

  test("provision aws --runtime code-interpreter makes an interpreter that runs commands", async () => {
    await using user = await emulating("aws");
    const wanted = ["aws", "--runtime", "code-interpreter"];
    const printed = succeeded(await user.sandport("provision", ...wanted));
    expect(printed).toMatch(/^created +interpreter.*SANDPORT_AWS_INTERPRETER=\S*code-interpreter-custom\/sandport-/s);
    expect(succeeded(await user.sh(`${printed.slice(printed.indexOf("export"))} sandport run echo hi`))).toBe("hi\n");
    expect(await actions(user, ...wanted, "--destroy")).toEqual(["delete interpreter"]);
  });

  test("provision aws makes a runtime that runs commands, once, and --destroy removes it", async () => {
    await using user = await emulating("aws");
    const image = ["--image", "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1"];
    const wanted = ["aws", "--name", "mine", ...image, "--role", "arn:aws:iam::123456789012:role/sandbox"];
    expect(await actions(user, ...wanted, "--dry-run")).toEqual(["create runtime"]);
    const printed = succeeded(await user.sandport("provision", ...wanted));
    expect(printed).toMatch(/^created +runtime/);
    const script = `${printed.slice(printed.indexOf("export"))} sandport create dev >&2 && sandport exec dev echo hi && sandport rm dev`;
    expect(succeeded(await user.sh(script))).toBe("hi\ndev\n");
    expect(await actions(user, ...wanted)).toEqual(["keep runtime"]);
    expect(await actions(user, "aws", "--name", "mine", "--destroy")).toEqual(["delete runtime"]);
    expect(await actions(user, "aws", "--name", "mine", "--destroy")).toEqual([]);
  });
});
