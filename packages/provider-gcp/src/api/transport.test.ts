import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { refusalOf } from "./refusal.ts";
import { transportFor } from "./transport.ts";

afterEach(() => vi.unstubAllEnvs());

async function serve(listener = () => {}) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(server, { host: `127.0.0.1:${server.address().port}` });
}

const through =
  (makeTransport) =>
  (url: string, signal = new AbortController().signal) => {
    const transport = makeTransport();
    onTestFinished(() => transport.close?.());
    return transport.send({ url: new URL(url), method: "POST", headers: {}, body: "{}" }, signal);
  };
const postDirectly = through(() => transportFor({ endpoint: "http://127.0.0.1" }));

function besideProxy() {
  vi.stubEnv("https_proxy", "http://127.0.0.1:1");
  vi.stubEnv("no_proxy", "127.0.0.1");
  return transportFor({});
}

test("a failed handshake provably had no effect", async () => {
  await expect(postDirectly(`https://${(await serve()).host}`)).rejects.toMatchObject({ effect: "none" });
});

test("a connection is used again, and a reset on it proves nothing", async () => {
  const sockets = [];
  const server = await serve(({ socket }, response) =>
    sockets.push(socket) === 1 ? response.end() : socket.destroy(),
  );
  const transport = transportFor({ endpoint: "http://127.0.0.1" });
  const post = through(() => transport);
  await post(`http://${server.host}`);
  await expect(post(`http://${server.host}`)).rejects.toMatchObject({ effect: "unknown" });
  expect([sockets.length, new Set(sockets).size]).toEqual([2, 1]);
});

describe.each([
  ["Node", postDirectly],
  ["undici", through(besideProxy)],
  ["fetch", through(() => transportFor({ fetch }))],
])("through %s", (_, post) => {
  test("a redirect is not followed", async () => {
    const listener = vi.fn((_, response) => response.writeHead(307, { location: "/again" }).end());
    expect((await post(`http://${(await serve(listener)).host}`)).status).toBe(307);
    expect(listener).toHaveBeenCalledOnce();
  });

  test("a refused connection provably had no effect", async () => {
    const server = await serve();
    await once(server.close(), "close");
    await expect(post(`http://${server.host}`)).rejects.toMatchObject({ effect: "none", retryable: true });
  });

  test("a reset after sending proves nothing, and the request goes out once", async () => {
    const listener = vi.fn((request) => request.socket.resetAndDestroy());
    await expect(post(`http://${(await serve(listener)).host}`)).rejects.toMatchObject({ effect: "unknown" });
    expect(listener).toHaveBeenCalledOnce();
  });

  test("an abort closes the connection", async () => {
    const server = await serve();
    const aborter = new AbortController();
    const failed = expect(post(`http://${server.host}`, aborter.signal)).rejects.toMatchObject({
      code: "ABORTED",
      effect: "unknown",
    });
    const [, response] = await once(server, "request");
    aborter.abort();
    await Promise.all([failed, once(response, "close")]);
  });

  test("a reply that is cut short is no reply", async () => {
    const server = await serve(({ socket }, response) => response.write("half", () => socket.destroy()));
    await expect(post(`http://${server.host}`)).rejects.toMatchObject({ effect: "unknown" });
  });

  test("a reply without end is cut off", async () => {
    const server = await serve((_, response) => response.write(Buffer.alloc(17 * 1024 * 1024)));
    await expect(post(`http://${server.host}`)).rejects.toThrow(/reply is over/);
  });

  test("Retry-After is read in seconds and as a date", async () => {
    const server = await serve((_, response) => response.writeHead(429, { "retry-after": "2" }).end());
    expect(refusalOf(await post(`http://${server.host}`)).retryAfterMs).toBe(2000);
    const retryAfter = new Date(Date.now() + 3_600_000).toUTCString();
    expect(refusalOf({ status: 429, text: "", retryAfter }).retryAfterMs).toBeGreaterThan(3_000_000);
  });
});

test.each([
  ["", 1, 0],
  ["127.0.0.1", 0, 1],
])(
  "with HTTPS_PROXY and NO_PROXY=%j, the proxy is asked %i times and the service %i",
  async (exempt, tunnels, direct) => {
    const [proxy, service] = await Promise.all([serve(), serve()]);
    const seen = { tunnels: [], direct: 0 };
    proxy.on("connect", (request, socket) => {
      seen.tunnels.push(request.url);
      socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    service.on("connection", () => seen.direct++);
    for (const name of ["https_proxy", "no_proxy"]) vi.stubEnv(name, undefined);
    vi.stubEnv("HTTPS_PROXY", `http://${proxy.host}`);
    vi.stubEnv("NO_PROXY", exempt);
    // Neither of them speaks TLS, so the request itself never leaves.
    await expect(through(() => transportFor({}))(`https://${service.host}`)).rejects.toMatchObject({
      code: "PROVIDER_UNAVAILABLE",
      effect: "none",
    });
    expect(seen).toEqual({ tunnels: Array(tunnels).fill(service.host), direct });
  },
);
