import { crc32 } from "node:zlib";
import type { AwsException } from "./exception.ts";

export const EVENT_STREAM = "application/vnd.amazon.eventstream";
const STRING_HEADER = 7;

export function resultFrame(json: string): Buffer {
  return frame({ ":message-type": "event", ":event-type": "result", ":content-type": "application/json" }, json);
}

export function exceptionFrame({ name, message }: AwsException): Buffer {
  const member = name.charAt(0).toLowerCase() + name.slice(1);
  return frame({ ":message-type": "exception", ":exception-type": member }, JSON.stringify({ message }));
}

/** Two lengths and their checksum, the headers, the payload, and a checksum of it all. */
function frame(headers: Record<string, string>, payload: string): Buffer {
  const head = Buffer.concat(
    Object.entries(headers).flatMap(([name, value]) => [
      Buffer.from([name.length, ...Buffer.from(name), STRING_HEADER, value.length >> 8, value.length & 0xff]),
      Buffer.from(value),
    ]),
  );
  const bytes = Buffer.concat([Buffer.alloc(12), head, Buffer.from(payload), Buffer.alloc(4)]);
  bytes.writeUInt32BE(bytes.length, 0);
  bytes.writeUInt32BE(head.length, 4);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, 8)), 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}
