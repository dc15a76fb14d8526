// Streams bytes in a process of its own, whose peak memory then tells of nothing else.
import assert from "node:assert/strict";
import { local } from "sandport/local";

export interface StreamJob {
  readonly runtime: "namespaces" | "docker";
  readonly home: string;
  readonly ref: string;
  /** "out" reads what "in" wrote. */
  readonly way: "in" | "out" | "stdout";
  readonly bytes: number;
}

export interface StreamCost {
  readonly ms: number;
  readonly grownBytes: number;
  /** Output that the guest had dropped before it was read. */
  readonly skippedBytes: number;
}

const { runtime, home, ref, way, bytes }: StreamJob = JSON.parse(process.argv[2] ?? "");
const box = (runtime === "docker" ? local({ runtime, home }) : local({ runtime, home })).connect(ref);
await box.run("true");

async function* source(): AsyncIterable<Uint8Array> {
  for (let left = bytes; left > 0; left -= 65_536) yield Buffer.alloc(Math.min(left, 65_536), left);
}

const before = process.memoryUsage.rss();
let peak = before;
const sampler = setInterval(() => {
  peak = Math.max(peak, process.memoryUsage.rss());
}, 2);
const start = performance.now();
let [moved, skippedBytes] = [0, 0];
if (way === "in") {
  await box.files.write("/tmp/streamed", source());
  moved = (await box.files.stat("/tmp/streamed"))?.size ?? 0;
} else if (way === "out") {
  for await (const chunk of box.files.readStream("/tmp/streamed")) moved += chunk.length;
} else {
  for await (const chunk of box.stream(`yes 'a line of a long build log' | head -c ${bytes}`)) {
    if (chunk.type !== "stdout") continue;
    moved += chunk.data.length;
    skippedBytes += chunk.skippedBytes;
  }
}
clearInterval(sampler);
assert.equal(moved + skippedBytes, bytes);
const cost: StreamCost = { ms: performance.now() - start, grownBytes: peak - before, skippedBytes };
console.log(JSON.stringify(cost));
