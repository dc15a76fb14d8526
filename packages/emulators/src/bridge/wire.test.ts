import { once } from "node:events";
import { createServer, get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { reset } from "./wire.ts";

async function exchange() {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const failure = once(get({ host: "127.0.0.1", port: server.address().port }), "error");
  const [, outgoing] = await once(server, "request");
  return { outgoing, failure };
}

test("a reset reaches the client as one", async () => {
  const { outgoing, failure } = await exchange();
  reset(outgoing);
  expect(await failure).toMatchObject([{ code: "ECONNRESET", syscall: "read" }]);
});

test("a reset frees a socket that is already shutting down", async () => {
  const { outgoing } = await exchange();
  const { socket } = outgoing;
  socket.end();
  await new Promise(process.nextTick);
  expect(socket.writableFinished).toBe(false);
  reset(outgoing);
  expect(await once(socket, "close")).toEqual([false]);
});
