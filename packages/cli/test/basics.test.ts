import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { succeeded, useUsers } from "./users.ts";

const newUser = useUsers({ peers: false });
const ESCAPE = "\x1b[";

describe.concurrent("with no optional package installed", () => {
  test("every command has help with an example", async () => {
    const user = await newUser();
    expect(succeeded(await user.sandport("--version"))).toBe(`${manifest.version}\n`);
    const listed = succeeded(await user.sandport("--help")).match(/(?<=^ {2})(?!help)[a-z]+(?=[ |])/gm) ?? [];
    expect(listed).toHaveLength(21);
    for (const command of [...listed, "provision gcp", "provision aws"]) {
      expect(succeeded(await user.sandport(...command.split(" "), "--help"))).toContain(`$ sandport ${command}`);
    }
  });

  test.for([
    ["exce dev ls", "Did you mean exec?"],
    ["run --timeout 30 true", "Add a unit"],
    ["run --provider locl true", "Use one of: local"],
    ["run --provider local:docker true", "sandport doctor"],
    ["run --image alpine true", "Use local:docker"],
    ["run --upload nowhere true", 'no file or folder "nowhere"'],
    ["run --dotenv nowhere true", "variables from nowhere"],
    ["kill dev", "sandport rm dev"],
    ["kill -s 10 dev job", "such as HUP"],
    ["exec dev -w sub ls", "Put sandport's options before"],
    ["create dev npm start", 'after "--"'],
    ["create --exclude .env --from dev", "--exclude applies only"],
    ["create --label team", "KEY=VALUE"],
    ["cp --gitignore dev:src .", "only to an upload"],
    ["cp a b", "SANDBOX:PATH"],
    ["logs nothing", "sandport ls"],
    ["mcp", "npm install @modelcontextprotocol/server"],
    ["emulate gcp", "msw"],
  ])("`%s` exits with 125 and one message: %s", async ([line, remedy]) => {
    const { code, stdout, stderr } = await (await newUser()).sandport(...line.split(" "));
    expect({ code, stdout }).toEqual({ code: 125, stdout: "" });
    expect(stderr).toMatch(/^sandport: /);
    expect(stderr).toContain(remedy);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("--debug adds the stack", async () => {
    expect((await (await newUser()).sandport("--debug", "logs", "nothing")).stderr).toMatch(/^\s+at /m);
  });

  test("doctor says what works, and what each other provider needs", async () => {
    const findings = JSON.parse(succeeded(await (await newUser()).sandport("doctor", "--json")));
    const [namespaces, ...others] = findings;
    expect(namespaces).toMatchObject({ provider: "local:namespaces", selected: true, status: "ready" });
    expect(namespaces.capabilities).toContain("snapshots");
    expect(/memory limits/.test(namespaces.warnings)).toBe(!namespaces.capabilities.includes("resources"));
    expect(others.map(({ status }: { status: string }) => status)).toEqual(Array(9).fill("unavailable"));
    const problems = Object.fromEntries(
      others.map(({ provider, problem }: Record<string, string>) => [provider, problem]),
    );
    expect(problems["local:docker"]).toContain("no-docker.sock");
    expect(problems["local:microsandbox"]).toContain("npm install microsandbox");
    expect(problems["gcp:shell"]).toMatch(/credentials/i);
    expect(problems["kubernetes:pod"]).toContain("Set KUBECONFIG");
    expect(problems["aws:agent-runtime"]).toContain("SANDPORT_AWS_RUNTIME_ARN");
  });

  test("doctor fails when the selected provider does not work", async () => {
    const outcome = await (await newUser()).sandport("doctor", "--provider", "local:docker");
    expect(outcome).toMatchObject({ code: 125, stdout: expect.stringMatching(/^✗ local:docker\n/) });
  });

  test("agent writes a program and a Dockerfile, and keeps one that was edited", async () => {
    const user = await newUser();
    const dockerfile = join(user.folder, "image/Dockerfile");
    succeeded(await user.sh("sandport agent image --base-image node:24 && node --check image/sandport-agent.cjs"));
    expect(await readFile(dockerfile, "utf8")).toMatch(/^FROM node:24\nCOPY sandport-agent.cjs /m);
    await writeFile(dockerfile, "edited");
    expect((await user.sandport("agent", "image")).stderr).toContain("--force");
    expect(await readFile(dockerfile, "utf8")).toBe("edited");
    succeeded(await user.sandport("agent", "image", "--force"));
    expect(await readFile(dockerfile, "utf8")).toMatch(/^FROM /);
  });

  test("a terminal gets colour, unless NO_COLOR is set", async () => {
    const user = await newUser({ TERM: "xterm" });
    const onTerminal = "script -qec 'sandport doctor --provider local --try' /dev/null";
    expect(succeeded(await user.sh(onTerminal))).toContain(`${ESCAPE}32m✓`);
    expect(succeeded(await user.sh(`NO_COLOR=1 ${onTerminal}`))).not.toMatch(/\[\d+m/);
    expect(succeeded(await user.sh("sandport doctor --provider local --try 2>&1"))).not.toContain(ESCAPE);
  });
});
