import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "../refusal.ts";

const MIB = 1024 * 1024;
/** A file of 32 MiB in base64, and the JSON around it. */
const LARGEST_BODY = 44 * MIB;
const ALL_BODIES = 128 * MIB;

let heldBytes = 0;

/** A body counts against the agent's memory until its reply has gone. The rest of a refused one is discarded. */
export function readBody(request: IncomingMessage, response: ServerResponse): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    response.once("close", () => {
      heldBytes -= bytes;
      request.off("data", take);
    });
    function refuse(refusal: Refusal): void {
      request.off("data", take).resume();
      chunks.length = 0;
      reject(refusal);
    }
    function take(chunk: Buffer): void {
      chunks.push(chunk);
      bytes += chunk.length;
      heldBytes += chunk.length;
      if (Math.max(bytes, Number(request.headers["content-length"] ?? 0)) > LARGEST_BODY) {
        refuse(new Refusal("REQUEST_INVALID", `A request is at most ${LARGEST_BODY / MIB} MiB.`));
      } else if (heldBytes > ALL_BODIES) {
        refuse(new Refusal("JOB_LIMIT_REACHED", "Too many large requests are in flight. Try again."));
      }
    }
    request.on("data", take).once("error", reject);
    request.once("end", () => resolve(Buffer.concat(chunks.splice(0))));
  });
}
