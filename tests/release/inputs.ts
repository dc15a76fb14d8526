// What a release is given when its samples are recorded, and what today's code is given in order to find them again.

export const SCOPE = "team-a";

/** They fit a label, do not fit it, and are not UTF-8. */
export const NAMES = ["ticket/4711 é", "long ".repeat(40), "half \ud83d"];

export const KEYED = [
  { command: "echo hi", options: { idempotencyKey: "request-1" } },
  {
    command: ["printf", "%s", "it's"],
    options: { idempotencyKey: "clé 😀", cwd: "sub", env: { B: "2", A: "1", GONE: null }, stdin: "typed" },
  },
] as const;

export const TOOL_CALL = { command: "make", env: { A: "1" }, toolCall: { runId: "run-1", toolCallId: "call_0" } };

export const WORKLOAD = { command: ["serve", "--port", "80"], waitFor: { port: 80, httpPath: "/" } };

export const REUSED = [
  { reuse: true },
  {
    reuse: true,
    image: "redis:7",
    env: { B: "2", A: "1" },
    files: { "b.txt": "two", "a.txt": "one" },
    workload: { command: "serve" },
    ports: [6379],
    cpus: 2,
    memoryMb: 512,
    egress: "allow",
    mounts: [{ hostPath: "/usr", path: "/host" }],
  },
] as const;

/** No provider is sent a request. */
const endpoint = "http://127.0.0.1:1";
export const GCP = { endpoint, project: "p", auth: { getAccessToken: async (): Promise<string> => "test" } };
export const AWS = { endpoint, region: "us-east-1", credentials: { accessKeyId: "test", secretAccessKey: "test" } };
