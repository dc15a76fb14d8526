// Runs in the sandbox: one server for each thing that a connection can do.
const { createHash } = require("node:crypto");
const http = require("node:http");
const net = require("node:net");
const { buffer } = require("node:stream/consumers");
const { gzipSync } = require("node:zlib");

const counts = { requests: 0, flooded: 0, hungUp: 0, afterEnd: "" };
let events;

const routes = {
  "/counts": (_, response) => response.end(JSON.stringify(counts)),
  "/count": (_, response) => response.end(`${++counts.requests}`),
  "/redirect": (_, response) => response.writeHead(302, { location: "/count", "set-cookie": ["a=1", "b=2"] }).end(),
  "/empty": (_, response) => response.writeHead(204).end(),
  "/gzip": (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("unpacked")),
  "/reset": ({ socket }) => socket.resetAndDestroy(),
  "/short": ({ socket }) => socket.end("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nshort"),
  "/unsized": ({ socket }) => socket.write("HTTP/1.1 200 OK\r\n\r\nso far"),
  "/upgrade": ({ socket }) => socket.write("HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n"),
  async "/describe"(request, response) {
    const sha = createHash("sha1")
      .update(await buffer(request))
      .digest("hex");
    response.end(JSON.stringify({ method: request.method, url: request.url, headers: request.headers, sha }));
  },
  "/events"(_, response) {
    events = response.on("close", () => counts.hungUp++);
    events.write("first");
  },
  "/next-event": (_, response) => events.write("second", () => response.end()),
  "/flood"(_, response) {
    const pour = () => {
      counts.flooded++;
      response.write(Buffer.alloc(1 << 20), (error) => error || pour());
    };
    pour();
  },
};

const tcp = (serve) => net.createServer({ allowHalfOpen: true }, (socket) => serve(socket.on("error", () => {})));
tcp((socket) => socket.pipe(socket)).listen(7000, "127.0.0.1");
tcp((socket) => socket.end("bye").on("data", (data) => (counts.afterEnd += data))).listen(7001, "127.0.0.1");
tcp((socket) => socket.pause()).listen(7002, "127.0.0.1");
for (const [port, host] of [
  [8002, "127.0.0.2"],
  [8001, "::1"],
  [8000, "127.0.0.1"],
]) {
  http.createServer((request, response) => routes[request.url.split("?")[0]](request, response)).listen(port, host);
}
