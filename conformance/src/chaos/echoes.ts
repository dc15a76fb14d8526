// Input that comes straight back, so that a byte which is lost, doubled or out of order shows.
import { createHash } from "node:crypto";
import { connect } from "node:net";
import { type PortAddress, type Sandbox, SandboxError } from "@sandport/core";
import { echoServer } from "../suite/sockets.ts";

export interface Echo {
  readonly name: string;
  readonly way: "keystrokes" | "tunnel";
  readonly sent: Buffer;
  readonly received: Buffer;
  /** If the caller was told of a failure, the echo may stop short. */
  readonly error?: { readonly code: string; readonly message: string };
}

const ECHO_PORT = 7000;
const KEYSTROKES = 10;
const CONNECTIONS = 3;
/** Each waits for the echo of the last, so that they do not all travel in one request. */
const MESSAGE_BYTES = [1, 300, 120_000];

const bytesFor = (seed: number, name: string, outputLength: number): Buffer =>
  createHash("shake128", { outputLength }).update(`${seed} ${name}`).digest();

export async function startEchoServer(box: Sandbox): Promise<void> {
  await (await box.start(echoServer(ECHO_PORT))).waitFor({ port: ECHO_PORT });
}

/** Types into `cat`, while several connections talk to the echo server. */
export async function echoRound(box: Sandbox, seed: number, round: number): Promise<Echo[]> {
  const typing = type(box, `keys ${round}`, bytesFor(seed, `keys ${round}`, KEYSTROKES));
  const opened = await box.forward(ECHO_PORT).catch((error: unknown) => {
    if (SandboxError.is(error)) return error;
    throw error;
  });
  if (SandboxError.is(opened)) {
    const nothing = Buffer.of();
    return [await typing, { name: `forward ${round}`, way: "tunnel", sent: nothing, received: nothing, error: opened }];
  }
  await using forward = opened;
  const talks = Array.from({ length: CONNECTIONS }, (_, index) => {
    const name = `connection ${round}.${index}`;
    const messages = MESSAGE_BYTES.map((size) => bytesFor(seed, `${name} ${size}`, size));
    return talk(forward, name, messages);
  });
  return await Promise.all([typing, ...talks]);
}

async function type(box: Sandbox, name: string, sent: Buffer): Promise<Echo> {
  const chunks: Uint8Array[] = [];
  const echo = (): Echo => ({ name, way: "keystrokes", sent, received: Buffer.concat(chunks) });
  try {
    const job = await box.start(["cat"], { openStdin: true });
    await Promise.all([...[...sent].map((byte) => job.write(Buffer.of(byte))), job.closeStdin()]);
    for await (const item of job.output()) if (item.type === "stdout") chunks.push(item.data);
    return echo();
  } catch (error) {
    if (!SandboxError.is(error)) throw error;
    return { ...echo(), error };
  }
}

async function talk({ host, port }: PortAddress, name: string, messages: readonly Buffer[]): Promise<Echo> {
  const socket = connect({ host, port, allowHalfOpen: true });
  const chunks: Buffer[] = [];
  const echo = (): Echo => ({ name, way: "tunnel", sent: Buffer.concat(messages), received: Buffer.concat(chunks) });
  const unsent = [...messages];
  let awaitedBytes = 0;
  const sendNext = (): void => {
    const message = unsent.shift() ?? Buffer.of();
    awaitedBytes = message.length;
    // The last goes with the end, so that an echo which is short ends too.
    if (unsent.length > 0) socket.write(message);
    else socket.end(message);
  };
  try {
    sendNext();
    for await (const chunk of socket) {
      chunks.push(chunk);
      awaitedBytes -= chunk.length;
      if (awaitedBytes <= 0 && unsent.length > 0) sendNext();
    }
    return echo();
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    return { ...echo(), error: { code, message } };
  }
}
