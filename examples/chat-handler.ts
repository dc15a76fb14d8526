// A serverless handler that gives each chat thread its own sandbox. It keeps no state: every request may be a new
// process, and a platform's retry of a request runs nothing twice.
//
//   npx tsx examples/chat-handler.ts '{"action":"run","threadId":"t1","requestId":"r1","command":"date >> log; cat log"}'
import { selectProvider } from "sandport/auto";
import * as z from "zod/mini";

const threadId = z.string();
const chatRequest = z.discriminatedUnion("action", [
  z.object({ action: z.enum(["run", "build"]), threadId, requestId: z.string(), command: z.string() }),
  z.object({ action: z.literal("follow"), threadId, jobId: z.string(), cursor: z.optional(z.string()) }),
  z.object({ action: z.literal("close"), threadId }),
]);

const provider = await selectProvider({ scope: "chat-example" });

async function handle(request: z.infer<typeof chatRequest>): Promise<object> {
  const thread = { name: request.threadId };
  switch (request.action) {
    case "run": {
      const { sandbox } = await provider.getOrCreate(thread, { ttlMs: 30 * 60_000 });
      const { stdout, stderr, exitCode } = await sandbox.run(request.command, { idempotencyKey: request.requestId });
      return { stdout, stderr, exitCode };
    }
    // A build outlasts any one request, so it is started by one and followed by others.
    case "build": {
      const { sandbox } = await provider.getOrCreate(thread, { ttlMs: 30 * 60_000 });
      const job = await sandbox.start(request.command, { idempotencyKey: request.requestId, mergeOutput: true });
      return { jobId: job.id };
    }
    case "follow": {
      const sandbox = await provider.get(thread);
      if (!sandbox) return { error: "This thread's sandbox has ended." };
      const { chunks, cursor, end } = await sandbox.job(request.jobId).poll({ cursor: request.cursor, waitMs: 5000 });
      return { output: chunks.map((chunk) => chunk.text).join(""), cursor, end };
    }
    case "close": {
      await (await provider.get(thread))?.terminate();
      return { closed: true };
    }
  }
}

const [body] = process.argv.slice(2);
if (body === undefined) throw new Error("Give one request as JSON. The top of this file shows one.");
console.log(JSON.stringify(await handle(chatRequest.parse(JSON.parse(body)))));
