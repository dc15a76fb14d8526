import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { socketFailure } from "./socket-failure.ts";

const options = { service: "the service", remedy: "Start it." };
const withCode = (code: string, syscall?: string) => Object.assign(new Error(code), { code, syscall });

async function serverThatHangsUp() {
  const server = createServer(({ socket }) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

describe.each([
  ["fetch", (url: string) => fetch(url, { method: "POST" }).catch((error) => error)],
  ["node:http", async (url: string) => (await once(request(url, { method: "POST" }).end(), "error"))[0]],
])("through %s", (_, errorOf) => {
  test("a refused connection had no effect", async () => {
    const { server, url } = await serverThatHangsUp();
    await once(server.close(), "close");
    const failure = socketFailure(await errorOf(url), options);
    expect(failure).toMatchObject({ code: "PROVIDER_UNAVAILABLE", effect: "none", retryable: true });
    expect(failure.message).toMatch(/^Could not connect to the service \(.*ECONNREFUSED.*\)\. Start it\.$/);
  });

  test("a connection that broke may have had one", async () => {
    const { url } = await serverThatHangsUp();
    expect(socketFailure(await errorOf(url), options)).toMatchObject({ effect: "unknown", retryable: true });
  });
});

const refused = withCode("ECONNREFUSED", "connect");
const circular = new Error("round");
circular.cause = circular;

test.each([
  ["every address refused", new AggregateError([refused, refused]), "none", true],
  ["one address broke later", new AggregateError([refused, withCode("EPIPE", "write")]), "unknown", true],
  ["no address was tried", new AggregateError([]), "unknown", true],
  ["an unknown host", withCode("ENOTFOUND", "getaddrinfo"), "none", true],
  ["an untrusted certificate", withCode("DEPTH_ZERO_SELF_SIGNED_CERT"), "none", false],
  ["the peer's alert", withCode("ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED"), "unknown", true],
  ["a timeout while reading", withCode("ETIMEDOUT", "read"), "unknown", true],
  ["causes in a circle", circular, "unknown", true],
  ["no error at all", null, "unknown", true],
])("%s", (_, error, effect, retryable) => {
  expect(socketFailure(error, options)).toMatchObject({ effect, retryable });
});

test("a client that knows has the last word", () => {
  expect(socketFailure(withCode("ECONNRESET"), { ...options, sent: false }).effect).toBe("none");
  expect(socketFailure(refused, { ...options, sent: true }).effect).toBe("unknown");
});

test("the request that an error holds is left behind", () => {
  const error = Object.assign(withCode("ECONNRESET"), { request: { authorization: "Bearer secret" } });
  expect(inspect(socketFailure(error, options), { depth: 9 })).not.toContain("Bearer secret");
});
