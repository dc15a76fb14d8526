// The real AWS client against a server that misbehaves in each way that the client is known to pass on badly.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { definitionOf } from "@sandport/core/internal";
import { EventStreamCodec } from "@smithy/core/event-streams";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { aws } from "../aws.ts";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
const frame = (headers: Record<string, string>, payload: object = {}) =>
  Buffer.from(
    codec.encode({
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, { type: "string", value }])),
      body: Buffer.from(JSON.stringify(payload)),
    }),
  );
const event = (type: string, payload: object) => frame({ ":message-type": "event", ":event-type": type }, payload);
const exception = (type: string, message = "no") =>
  frame({ ":message-type": "exception", ":exception-type": type }, { message });
const result = event("result", { content: [], structuredContent: { stdout: "partial" } });

const streams =
  (...frames: Buffer[]): RequestListener =>
  (_, response) =>
    response.end(Buffer.concat(frames));
const resetsAfter =
  (...frames: Buffer[]): RequestListener =>
  (_, response) =>
    response.write(Buffer.concat(frames), () => response.destroy());
const refuses =
  (status: number, name: string, message = "no", headers = {}): RequestListener =>
  (_, response) =>
    response.writeHead(status, { "x-amzn-errortype": name, ...headers }).end(JSON.stringify({ message }));
const html =
  (status: number): RequestListener =>
  (_, response) =>
    response.writeHead(status).end("<html>");

async function listen(listener: RequestListener) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    request.resume().on("end", () => listener(request, response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, requests, endpoint: `http://127.0.0.1:${server.address().port}` };
}

const credentials = { accessKeyId: "AKIDTEST", secretAccessKey: "secret", sessionToken: "the-session-token" };
const runtime = {
  runtime: "agent-runtime",
  runtimeArn: "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/a-0123456789",
};
const never = new AbortController().signal;

function driverFor(options: object) {
  const driver = definitionOf(aws({ region: "us-east-1", credentials, ...options })).createDriver(undefined);
  onTestFinished(() => driver.close());
  return driver;
}
const run = (options: object, signal = never) =>
  driverFor(options)
    .channel("SESSION1")
    .run({ operation: "start", script: "echo the-secret-script", timeoutMs: 1000 }, signal)
    .then(
      () => expect.fail("The call succeeded."),
      (error) => error,
    );

afterEach(() => void vi.unstubAllEnvs());

const UNKNOWN = { effect: "unknown", retryable: true };
const TRY_AGAIN = { effect: "none", retryable: true };
const FINAL = { effect: "none", retryable: false };

describe("an invoke is sent once, and classified", () => {
  const corrupt = Buffer.from(result).fill(0, 60, 62);
  const agentSays = (...lines: object[]) => streams(Buffer.from(lines.map((line) => JSON.stringify(line)).join("\n")));
  const [piece, exit] = [
    { t: "stdout", seq: 0, data: "aGkK" },
    { t: "exit", code: 0, truncated: false },
  ];
  test.for([
    ["reset before headers", (request) => request.socket.resetAndDestroy(), "PROVIDER_UNAVAILABLE", UNKNOWN],
    ["reset after headers", resetsAfter(), "PROVIDER_UNAVAILABLE", UNKNOWN],
    ["reset after an event", resetsAfter(result), "PROVIDER_UNAVAILABLE", UNKNOWN],
    ["no events", streams(), "UNEXPECTED_RESPONSE", UNKNOWN],
    ["output that ends early", streams(result), "SANDBOX_UNREACHABLE", UNKNOWN],
    ["an end inside a frame", streams(result.subarray(0, 40)), "UNEXPECTED_RESPONSE", UNKNOWN],
    ["JSON in place of frames", streams(Buffer.from("{}")), "UNEXPECTED_RESPONSE", UNKNOWN],
    ["a bad checksum", streams(corrupt), "UNEXPECTED_RESPONSE", UNKNOWN],
    ["a throttling frame", streams(exception("throttlingException")), "RATE_LIMITED", UNKNOWN],
    [
      "an internal frame, later",
      streams(result, exception("internalServerException")),
      "PROVIDER_UNAVAILABLE",
      UNKNOWN,
    ],
    ["a frame in PascalCase", streams(exception("ThrottlingException")), "RATE_LIMITED", UNKNOWN],
    ["an exception as an event", streams(event("throttlingException", { message: "no" })), "RATE_LIMITED", UNKNOWN],
    [
      "an error frame",
      streams(frame({ ":message-type": "error", ":error-code": "Odd" })),
      "UNEXPECTED_RESPONSE",
      UNKNOWN,
    ],
    ["an unknown event", streams(event("novelty", {})), "UNEXPECTED_RESPONSE", UNKNOWN],
    ["a dead session's frame", streams(exception("resourceNotFoundException")), "SANDBOX_GONE", FINAL],
    ["the same, later", streams(result, exception("resourceNotFoundException")), "SANDBOX_GONE", { effect: "unknown" }],
    ["a dead session's 400", refuses(400, "ValidationException", "session S is not active"), "SANDBOX_GONE", FINAL],
    [
      "another 400",
      refuses(400, "ValidationException", "Value 'the-secret-script' at 'command'"),
      "INVALID_INPUT",
      FINAL,
    ],
    ["402", refuses(402, "ServiceQuotaExceededException"), "RATE_LIMITED", TRY_AGAIN],
    ["403", refuses(403, "AccessDeniedException"), "ACCESS_DENIED", FINAL],
    ["expired keys", refuses(403, "ExpiredTokenException"), "ACCESS_DENIED", FINAL],
    [
      "429",
      refuses(429, "ThrottlingException", "no", { "retry-after": "2" }),
      "RATE_LIMITED",
      { ...TRY_AGAIN, retryAfterMs: 2000 },
    ],
    ["500", refuses(500, "InternalServerException"), "PROVIDER_UNAVAILABLE", UNKNOWN],
    [
      "a garbled refusal",
      (_, response) => response.writeHead(404, { "x-amzn-errortype": "ResourceNotFoundException" }).end("{\0"),
      "PROVIDER_UNAVAILABLE",
      TRY_AGAIN,
    ],
    [
      "a cut refusal",
      (_, response) => response.writeHead(400).write("{", () => response.destroy()),
      "PROVIDER_UNAVAILABLE",
      TRY_AGAIN,
    ],
    [
      "Runtime: a garbled refusal",
      (_, response) => response.writeHead(409, { "x-amzn-errortype": "RetryableConflictException" }).end("{\0"),
      "PROVIDER_UNAVAILABLE",
      TRY_AGAIN,
      runtime,
    ],
    [
      "Runtime: a cut refusal",
      (_, response) => response.writeHead(409, { "content-length": 99 }).write("{", () => response.destroy()),
      "PROVIDER_UNAVAILABLE",
      TRY_AGAIN,
      runtime,
    ],
    [
      "a cut success that is no 200",
      (_, response) => response.writeHead(202, { "content-length": 99 }).write("{", () => response.destroy()),
      "PROVIDER_UNAVAILABLE",
      UNKNOWN,
    ],
    ["a gateway's 502", html(502), "PROVIDER_UNAVAILABLE", UNKNOWN],
    ["another server's 404", html(404), "UNEXPECTED_RESPONSE", FINAL],
    ["Runtime: 401", refuses(401, "UnauthorizedException"), "ACCESS_DENIED", FINAL, runtime],
    ["Runtime: no such runtime", refuses(404, "ResourceNotFoundException"), "NOT_FOUND", FINAL, runtime],
    [
      "Runtime: no such session",
      refuses(404, "ResourceNotFoundException", "Session not found"),
      "SANDBOX_GONE",
      FINAL,
      runtime,
    ],
    ["Runtime: 409", refuses(409, "RetryableConflictException"), "SANDBOX_UNREACHABLE", TRY_AGAIN, runtime],
    ["Runtime: 424", refuses(424, "RuntimeClientError"), "SANDBOX_UNREACHABLE", UNKNOWN, runtime],
    ["Runtime: no ending", agentSays(piece), "UNEXPECTED_RESPONSE", UNKNOWN, runtime],
    ["Runtime: a gap", agentSays({ ...piece, seq: 1 }, exit), "UNEXPECTED_RESPONSE", UNKNOWN, runtime],
    ["Runtime: bad base64", agentSays({ ...piece, data: "a!!K" }, exit), "UNEXPECTED_RESPONSE", UNKNOWN, runtime],
    ["Runtime: a killed shell", agentSays(piece, { ...exit, code: -1 }), "UNEXPECTED_RESPONSE", UNKNOWN, runtime],
    ["Runtime: an endless reply", streams(Buffer.alloc(13 * 2 ** 20)), "UNEXPECTED_RESPONSE", UNKNOWN, runtime],
  ])("%s", async ([, listener, code, details, options]) => {
    vi.stubEnv("AWS_MAX_ATTEMPTS", "5");
    const { endpoint, requests } = await listen(listener);
    const error = await run({ endpoint, ...options });
    expect({ ...error }, error.message).toMatchObject({ code, ...details });
    expect(requests).toHaveLength(1);
    expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/the-secret-script|the-session-token/);
  });
});

test("a refused connection provably sent nothing", async () => {
  const { endpoint, server } = await listen(streams());
  await once(server.close(), "close");
  expect(await run({ endpoint })).toMatchObject({ code: "PROVIDER_UNAVAILABLE", ...TRY_AGAIN });
});

test.for([
  ["an abort before the headers", undefined, "ABORTED"],
  ["an abort after an event", result, "ABORTED"],
  ["an exception frame", Buffer.concat([result, exception("throttlingException")]), "RATE_LIMITED"],
])("%s closes the stream's socket", async ([, frames, code]) => {
  const controller = new AbortController();
  const giveUp = () => code === "ABORTED" && controller.abort();
  const { endpoint, requests } = await listen((_, response) => (frames ? response.write(frames, giveUp) : giveUp()));
  expect(await run({ endpoint }, controller.signal)).toMatchObject({ code, effect: "unknown" });
  await expect.poll(() => requests[0].socket.destroyed, { timeout: 30_000 }).toBe(true);
});

test("a Start with no session id in its reply may have made one", async () => {
  const { endpoint } = await listen(streams(Buffer.from("{}")));
  const creating = driverFor({ endpoint }).create({ label: "l", token: "t", ttlMs: 1 }, never);
  await expect(creating).rejects.toMatchObject({ code: "UNEXPECTED_RESPONSE", effect: "unknown" });
});

describe("AWS's conventions", () => {
  function useProfiles(text: string) {
    const folder = mkdtempSync(join(tmpdir(), "aws-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "config"), text);
    for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) vi.stubEnv(name, undefined);
    vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
    vi.stubEnv("AWS_CONFIG_FILE", join(folder, "config"));
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", join(folder, "none"));
  }

  test("a missing region or missing credentials name the remedy, and send nothing", async () => {
    useProfiles("");
    const { endpoint, requests } = await listen(streams());
    expect((await run({ endpoint, region: undefined })).message).toContain("set AWS_REGION");
    const error = await run({ endpoint, credentials: undefined });
    expect(error).toMatchObject({ code: "ACCESS_DENIED", ...FINAL });
    expect(error.message).toContain("aws sso login");
    expect(requests).toEqual([]);
  });

  test("AWS_PROFILE gives the region and the keys", async () => {
    useProfiles("[profile work]\nregion=eu-west-2\naws_access_key_id=AKIDWORK\naws_secret_access_key=s\n");
    vi.stubEnv("AWS_PROFILE", "work");
    const { endpoint, requests } = await listen(streams());
    await run({ endpoint, region: undefined, credentials: undefined });
    expect(requests[0].headers.authorization).toMatch(/Credential=AKIDWORK\/\d+\/eu-west-2\/bedrock-agentcore/);
  });

  test("a proxy is used unless NO_PROXY names the host", async () => {
    const [{ endpoint, requests }, proxy] = [await listen(streams()), await listen(streams())];
    const tunnels = [];
    proxy.server.on("connect", (request, socket) => {
      tunnels.push(`http://${request.url}`);
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(Number(new URL(endpoint).port), "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
    vi.stubEnv("HTTP_PROXY", proxy.endpoint);
    await run({ endpoint });
    vi.stubEnv("NO_PROXY", "127.0.0.1");
    await run({ endpoint });
    expect([tunnels, requests.length]).toEqual([[endpoint], 2]);
  });
});
