// One conversation with an agent, through each route and operation of version 1 of its protocol.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export interface Exchange {
  readonly request: string;
  readonly status: number;
  /** JSON values, or a refusal's code. */
  readonly reply: unknown[];
}

/** These differ from run to run or are prose, so only their types are kept. */
const VARYING = new Set(["bootId", "root", "jobId", "version", "message"]);
const settle = (key: string, value: unknown): unknown => (VARYING.has(key) ? typeof value : value);
const sh = (script: string): object => ({ command: ["sh", "-c", script], timeoutMs: 60_000 });

export async function converse(agentProgram: string): Promise<Exchange[]> {
  const root = await mkdtemp(join(tmpdir(), "sandport-agent-"));
  await writeFile(join(root, "agent.cjs"), agentProgram);
  const settings = { SANDPORT_AGENT_PORT: "0", SANDPORT_AGENT_HOST: "127.0.0.1", SANDPORT_AGENT_ROOT: root };
  const env = { PATH: process.env.PATH, FROM_IMAGE: "yes", ...settings };
  const agent = spawn(process.execPath, [join(root, "agent.cjs")], { env });
  try {
    const [line] = await once(agent.stdout, "data");
    return await talkTo(`http://127.0.0.1:${/\d+/.exec(String(line))?.[0]}`);
  } finally {
    agent.kill();
    await rm(root, { recursive: true, force: true });
  }
}

async function talkTo(url: string): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];

  async function say(fields: object | undefined, path = "/"): Promise<string> {
    const body = fields && { v: 1, ...fields };
    const response = await fetch(url + path, body && { method: "POST", body: JSON.stringify(body) });
    const text = await response.text();
    const lines = text.split("\n").filter(Boolean);
    const reply = response.ok ? lines.map((line) => JSON.parse(line, settle)) : [text.split(":")[0]];
    exchanges.push({ request: `${path} ${JSON.stringify(body ?? {}, settle)}`, status: response.status, reply });
    return text;
  }
  async function pollToEnd(jobId: string): Promise<void> {
    while (JSON.parse(await say({ op: "jobPoll", jobId })).running) {
      exchanges.pop();
      await delay(20);
    }
  }

  await say(undefined, "/ping");
  await say({ op: "health" });
  await say({ op: "health", v: 99 });
  await say({ op: "writeFile", path: "a/b.txt", contentsBase64: "aGVsbG8=" });
  await say({ op: "readFile", path: "a/b.txt", offset: 1, length: 3 });
  await say({ op: "readFile", path: "missing" });
  await say({ op: "readFile", path: "missing" }, "/invocations");
  await say({ op: "readFile", path: "../b.txt" });
  await say({ op: "exec", ...sh('echo "$A$FROM_IMAGE" * >&2; exit 3'), cwd: "a", env: { A: "1" } });
  await say({ op: "exec", ...sh('echo "$(cat) $FROM_IMAGE"'), stdinBase64: "aGk=", inheritEnv: true }, "/invocations");
  await say({ op: "exec", ...sh("sleep 600"), timeoutMs: 50 });
  await say({ op: "exec", command: ["no-such-program"], timeoutMs: 60_000 });
  await say({ op: "exec", command: [] });
  await pollToEnd(JSON.parse(await say({ op: "jobStart", ...sh("echo done") })).jobId);
  const { jobId } = JSON.parse(await say({ op: "jobStart", ...sh("sleep 600") }));
  await say({ op: "jobCancel", jobId });
  await pollToEnd(jobId);
  await say({ op: "jobPoll", jobId: "unknown" });
  await say({ op: "exec", ...sh("true"), lifetimeMs: 600_000 });
  await say(undefined, "/ping");
  return exchanges;
}
