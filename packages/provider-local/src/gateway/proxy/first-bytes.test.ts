import { once } from "node:events";
import { Duplex, PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { connect } from "node:tls";
import { expect, it } from "vitest";
import { readOpening } from "./first-bytes.ts";

async function helloTo(servername?: string): Promise<Buffer> {
  const sent = new PassThrough();
  const socket = new Duplex({ read() {}, write: (chunk, _, done) => sent.write(chunk, done) });
  const client = connect({ socket, servername });
  const [hello] = await once(sent, "data");
  client.destroy();
  return hello;
}

/** The same message, in records of seven bytes. */
function inSmallRecords(hello: Buffer): Buffer[] {
  const body = hello.subarray(5);
  const pieces = Array.from({ length: Math.ceil(body.length / 7) }, (_, at) => body.subarray(at * 7, at * 7 + 7));
  return pieces.map((piece) => Buffer.of(...hello.subarray(0, 3), 0, piece.length, ...piece));
}

async function openingOf(chunks: Buffer[]) {
  const client = new PassThrough();
  const opening = readOpening(client);
  for (const chunk of chunks) client.write(chunk);
  const found = await opening;
  expect(await buffer(client.end()), "what is put back").toEqual(Buffer.concat(chunks));
  return found;
}

it("finds the server's name, however the hello is split", async () => {
  const hello = await helloTo("a.test");
  expect(await openingOf([hello, Buffer.from("early data")])).toEqual({ is: "tls", serverName: "a.test" });
  expect(await openingOf(inSmallRecords(hello))).toEqual({ is: "tls", serverName: "a.test" });
});

it("finds none in a hello that has none, or that is no hello", async () => {
  expect(await openingOf([await helloTo()])).toEqual({ is: "tls", serverName: undefined });
  expect(await openingOf([Buffer.of(0x16, 3, 1, 0, 4, 9, 0, 0, 0)])).toEqual({ is: "tls", serverName: undefined });
});

it("tells SSH from the rest, and gives up on a client that hangs up", async () => {
  expect(await openingOf([Buffer.from("SSH-2.0-client\r\n")])).toEqual({ is: "ssh" });
  expect(await openingOf([Buffer.from("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n\0\0\x05")])).toEqual({ is: "ssh" });
  for (const request of ["\r\nGET / HTTP/1.1\r\n", "SSH-2.0-x / HTTP/1.1\r\n", "SSH-2.0-x / HT"]) {
    expect(await openingOf([Buffer.from(request)]), request).toEqual({ is: "other" });
  }
  expect(await readOpening(new PassThrough().end(Buffer.of(0x16, 3)))).toBeUndefined();
});
