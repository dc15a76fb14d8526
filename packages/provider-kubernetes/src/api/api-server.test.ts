import { once } from "node:events";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { scriptedApi } from "../../test/scripted-api.ts";
import { ApiServer } from "./api-server.ts";
import { PING_MS } from "./exec-stream.ts";
import { anyObject } from "./objects.ts";
import { DOUBT_MS } from "./past-grants.ts";

const { signal } = new AbortController();
const readPod = { method: "GET", resource: "pods", name: "a" };
const notFound = (kind) => ({ status: "Failure", reason: "NotFound", message: "not found", details: { kind } });

async function setUp() {
  const script = await scriptedApi();
  return { script, api: new ApiServer({ kubeconfig: await script.file("config", script.config({})) }) };
}

async function openExec(options = {}) {
  const { script, api } = await setUp();
  const connected = once(new WebSocketServer({ server: script.server, ...options }), "connection");
  const stream = await api.exec("a", "sandbox", ["sh"], signal);
  const [peer] = await connected;
  onTestFinished(() => peer.terminate());
  return { stream, peer };
}

afterEach(() => vi.useRealTimers());

test.each([
  ["a gateway's 404", 404, "<html>", { code: "NOT_FOUND", effect: "none", retryable: false }],
  ["a missing namespace", 404, notFound("namespaces"), { code: "NOT_FOUND", effect: "none" }],
  ["a redirect", 302, "", { code: "UNEXPECTED_RESPONSE", effect: "unknown", retryable: false }],
  ["a gateway's timeout", 504, "", { code: "PROVIDER_UNAVAILABLE", effect: "unknown", retryable: true }],
  ["a throttle", 429, "", { code: "RATE_LIMITED", effect: "none", retryable: true, retryAfterMs: 3000 }],
  ["a sign-in page", 200, "<html>", { code: "UNEXPECTED_RESPONSE", effect: "unknown" }],
])("%s is never taken for a pod that is gone", async (_, status, body, expected) => {
  const { script, api } = await setUp();
  script.answer = () => [status, body, { "retry-after": "3", location: "/elsewhere" }];
  await expect(api.sendUnless("NotFound", readPod, anyObject, signal)).rejects.toMatchObject(expected);
  script.answer = () => [404, notFound("pods")];
  expect([await api.sendUnless("NotFound", readPod, anyObject, signal), script.requests.length]).toEqual([
    undefined,
    2,
  ]);
});

test("a refusal that was damaged on its way is worth another try", async () => {
  const { script, api } = await setUp();
  script.answer = () => [404, '{"kind":"Sta', { "content-type": "application/json" }];
  await expect(api.sendUnless("NotFound", readPod, anyObject, signal)).rejects.toMatchObject({ retryable: true });
});

test("RBAC's refusal of what it used to allow is worth another try for a while, as after a restart", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const { script, api } = await setUp();
  const reply = (status, message) => {
    script.answer = () => [status, { kind: "Status", status: "Failure", message }];
    return api.send(readPod, anyObject, signal).catch((error) => error);
  };
  const refusal = () => reply(403, 'User "a" cannot get resource "pods"');
  expect(await refusal()).toMatchObject({ code: "ACCESS_DENIED", retryable: false, cause: { httpStatus: 403 } });
  for (let restart = 0; restart < 2; restart++) {
    await reply(200);
    expect(await refusal()).toMatchObject({ code: "ACCESS_DENIED", effect: "none", retryable: true });
    expect(await reply(403, "exceeded quota")).toMatchObject({ retryable: false });
    vi.advanceTimersByTime(DOUBT_MS);
    expect(await refusal()).toMatchObject({ code: "ACCESS_DENIED", retryable: false });
  }
});

test("deadlines go by the cluster's clock", async () => {
  const { script, api } = await setUp();
  script.answer = () => [200, { kind: "Pod" }, { date: "Mon, 01 Jan 2001 12:00:00 GMT" }];
  await api.send(readPod, anyObject, signal);
  expect(new Date(api.now()).toISOString()).toMatch(/^2001-01-01/);
});

test("a refused exec gives the API server's words", async () => {
  const { script, api } = await setUp();
  script.answer = () => [403, { status: "Failure", message: 'User "a" cannot get resource "pods/exec"' }];
  await expect(api.exec("a", "sandbox", ["sh"], signal)).rejects.toThrow(/pods\/exec.*sandport provision kubernetes/);
});

test("a silent exec is pinged, and lasts for as long as it answers", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const { stream, peer } = await openExec({ autoPong: false });
  const pinged = () => Promise.all([once(peer, "ping"), vi.advanceTimersByTime(PING_MS)]);
  for (let round = 0; round < 5; round++) {
    await pinged();
    peer.send(Buffer.of(1, round));
    await once(stream, "data");
  }
  const closed = once(stream, "close");
  vi.advanceTimersByTime(4 * PING_MS);
  await closed;
});

test("a shell that is given up has its input closed and its output drained", async () => {
  const { stream, peer } = await openExec();
  const message = once(peer, "message");
  stream.destroy();
  expect([...(await message)[0]]).toEqual([255, 0]);
  // Far more than the sockets would hold if nothing read it.
  await new Promise((resolve, reject) =>
    peer.send(Buffer.alloc(16 * 2 ** 20, 1), (error) => (error ? reject(error) : resolve())),
  );
});
