import { inspect } from "node:util";
import { expect } from "vitest";
import { type Case, pin } from "../../suite/case.ts";
import { failure, sh } from "../../suite/checks.ts";
import { tally } from "../../suite/witnesses.ts";
import type { AwsBackend } from "./backend.ts";
import { watchRequests } from "./requests.ts";

const alone = { alone: true };

export const sentOnceCase = pin<AwsBackend>("D2", "the AWS SDK sends nothing again by itself", alone, async (t) => {
  const box = await t.box();
  const channel = t.driver.channel?.(box.id);
  const runs = tally(box);
  for (const fault of ["drop-reply", 500, 429] as const) {
    const received = watchRequests(t.backend);
    t.backend.emulator.inject(fault, { operation: "execute" });
    const request = { operation: "start", script: runs.mark, timeoutMs: 60_000 };
    const outcome = await channel?.run(request, AbortSignal.timeout(60_000)).catch((error: unknown) => error);
    expect(received(), `requests after ${fault}`).toEqual(["execute"]);
    expect(outcome).toMatchObject({ effect: fault === 429 ? "none" : "unknown" });
  }
  expect(await runs.count()).toBe(1);
});

/** For both runtimes. */
export const wireCases: readonly Case<AwsBackend>[] = [
  sentOnceCase,

  pin("L12", "connect and a short run cost one request to AWS", alone, async (t) => {
    const { ref } = await t.box();
    const received = watchRequests(t.backend);
    expect((await t.provider().connect(ref).run("echo hi")).stdout).toBe("hi\n");
    expect(received()).toEqual(["execute"]);
  }),

  pin("L1", "create costs AWS's own calls and the guest's", alone, async (t) => {
    const received = watchRequests(t.backend);
    const provider = t.provider();
    await provider.create();
    expect(received()).toEqual(provider.name === "aws:agent-runtime" ? ["execute"] : ["create", "execute", "execute"]);
  }),

  pin("V2", "a refused option sends nothing to AWS", alone, async (t) => {
    const received = watchRequests(t.backend);
    await failure(t.provider().create({ image: "python:3" }), "UNSUPPORTED");
    await failure(t.provider().create({ egress: "deny" }), "UNSUPPORTED");
    expect(received()).toEqual([]);
  }),

  pin("L2", "a create that AWS will not let us probe is deleted once", alone, async (t) => {
    const { denied } = t.backend.service.account;
    t.defer(() => denied.clear());
    denied.add("InvokeCodeInterpreter").add("InvokeAgentRuntime");
    const received = watchRequests(t.backend);
    const error = await failure(t.provider().create(), "ACCESS_DENIED", { retryable: false });
    expect(error.message).toMatch(/Allow bedrock-agentcore:Invoke\w+ in/);
    expect(received().filter((operation) => operation === "delete")).toHaveLength(1);
    expect(await t.exists(t.created[0] as string)).toBe(false);
  }),

  pin("L9", "a stop that IAM denies is an error that names the action", alone, async (t) => {
    const box = await t.box();
    const { denied } = t.backend.service.account;
    t.defer(() => denied.clear());
    denied.add("StopCodeInterpreterSession").add("StopRuntimeSession");
    const error = await failure(t.provider().terminate(box.id), "ACCESS_DENIED");
    expect(error.message).toMatch(/bedrock-agentcore:Stop\w+Session/);
    expect(await t.exists(box.id)).toBe(true);
  }),

  pin("C9", "credentials that expire under a job are fetched again", async (t) => {
    const { keys } = t.backend.service.account;
    const issued: string[] = [];
    const provider = t.backend.provider({
      async credentials() {
        const key = { accessKeyId: t.unique("ASIA"), secretAccessKey: "secret", sessionToken: t.unique("token") };
        keys.set(key.accessKeyId, key);
        issued.push(key.accessKeyId);
        return key;
      },
    });
    t.defer(() => provider.close());
    const job = await provider.connect((await t.box()).ref).start("cat", { openStdin: true });
    for (const id of issued) keys.set(id, { secretAccessKey: "secret", ...keys.get(id), expired: true });
    await job.write("still here");
    await job.closeStdin();
    expect((await job.wait()).stdout).toBe("still here");
    expect(issued).toHaveLength(2);
  }),

  pin("V6", "a bad signature's error holds no session token, though AWS quotes it", async (t) => {
    const key = { accessKeyId: t.unique("ASIA"), secretAccessKey: "right", sessionToken: t.unique("token") };
    t.backend.service.account.keys.set(key.accessKeyId, key);
    const provider = t.backend.provider({ credentials: { ...key, secretAccessKey: "wrong" } });
    t.defer(() => provider.close());
    const error = await failure(provider.connect((await t.box()).ref).run("true"), "ACCESS_DENIED", { effect: "none" });
    expect(String(error.cause)).toContain("does not match the signature");
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain(key.sessionToken);
  }),

  pin("C1", "a server can take port 8080", async (t) => {
    const listen = "require('net').createServer().listen(8080, function () { console.log('up'); this.close(); })";
    expect(await (await t.box()).run(["node", "-e", listen])).toMatchObject({ stdout: "up\n", stderr: "" });
  }),

  pin("R8", "a call's shell does not show its script, or hand it down", async (t) => {
    const channel = t.driver.channel?.((await t.box()).id);
    const secret = t.unique("secret");
    const script = `: ${secret}; cat /proc/[0-9]*/cmdline | tr -c '[:print:]' ' '; env; echo listed`;
    const reply = await channel?.run({ operation: "start", script, timeoutMs: 60_000 }, AbortSignal.timeout(60_000));
    expect(String(reply)).toContain("listed");
    expect(String(reply).includes(secret), "the script shows").toBe(false);
  }),

  pin("R3", "ending node or every shell by name spares the service in the machine", async (t) => {
    const box = await t.provider().create({ env: { KEPT: "yes" } });
    if (!(await box.run("command -v pkill")).ok && process.env.CI !== "true") {
      t.notes.push("Nothing was ended, since this machine has no pkill.");
      return;
    }
    const kills = ["pkill node", "pkill -9 node", "pkill -x node", "pkill -f node", "pkill -9 -f node", "pkill python"];
    for (const kill of [...kills, "pkill -9 bash", "pkill sh", "pkill -f sh", "pkill -9 sh"]) {
      // It may end the shells that would have reported its own ending.
      await box
        .run(kill.split(" "))
        .catch((error: unknown) => expect(error).toMatchObject({ code: "OUTCOME_UNKNOWN" }));
      expect(await sh(box, "echo $KEPT"), `after ${kill}`).toBe("yes\n");
    }
  }),

  pin("C5", "the execution role's credentials are withheld, and its region is not", async (t) => {
    const { stdout } = await (await t.box()).run("env");
    expect(stdout).toContain("AWS_REGION=us-east-1");
    expect(stdout).not.toMatch(/execution-?role/i);
  }),
];
