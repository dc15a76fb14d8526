// An integration test against a real Redis, which is gone afterwards even if the test is killed. It needs Docker.
//
//   npx tsx examples/redis-integration.ts
//   SANDPORT_REUSE=1 npx tsx examples/redis-integration.ts    keeps the server for the next run
import assert from "node:assert/strict";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { diagnostics, type PortAddress } from "sandport";
import { local } from "sandport/local";

/** Stands in for your Redis client. */
async function send({ host, port }: PortAddress, ...commands: string[]): Promise<string[]> {
  const socket = connect(port, host);
  socket.write([...commands, "QUIT", ""].join("\r\n"));
  return (await text(socket)).split("\r\n").slice(0, commands.length);
}

await test("a counter counts", async () => {
  await using redis = await local({ runtime: "docker" }).create({
    image: process.env.REDIS_IMAGE ?? "redis:7-alpine",
    // The image's own entrypoint. `create` resolves once the declared port listens.
    workload: {},
    ports: [6379],
    egress: "allow",
    endWithProcess: true,
    reuse: true,
  });
  try {
    const replies = await send(await redis.port(6379), "SET visits 0", "INCR visits", "INCR visits");
    assert.deepEqual(replies, ["+OK", ":1", ":2"]);
  } catch (error) {
    console.error(await diagnostics());
    throw error;
  }
});
