// Runs inside a backing sandbox, and stands in for the server in Google's shell image. It is embedded as a string.
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { constants } from "node:os";
import { json } from "node:stream/consumers";
import * as z from "zod/mini";

const execRequest = z.object({
  command: z.string(),
  cwd: z.optional(z.string()),
  timeout: z._default(z.int().check(z.positive()), 60),
});

type Answer = [status: number, body: object];

// Google's server is not Node, so `pkill node` must not find this one. The title can be no longer than "node -".
process.title = "server";

const { PATH, HOME, SANDPORT_EMULATOR_CALLS_QUEUE: callsQueue } = process.env;
const workdir = process.cwd();

/** Answers when both outputs have closed, so a background process that holds one of them holds the call. */
function exec({ command, cwd = workdir, timeout }: z.infer<typeof execRequest>): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const startedAt = Date.now();
    const child = spawn("bash", ["-c", command], {
      cwd,
      env: { PATH, HOME },
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        output[name] += text;
      });
    }
    const timer = setTimeout(() => {
      resolve([504, { detail: `command exceeded ${timeout}s and was killed` }]);
      try {
        process.kill(-Number(child.pid), "SIGKILL");
      } catch {}
    }, timeout * 1000);
    child.once("error", reject).once("close", (code, signal) => {
      clearTimeout(timer);
      const returncode = code ?? -(signal ? constants.signals[signal] : 1);
      resolve([200, { ...output, returncode, duration_ms: Date.now() - startedAt }]);
    });
  });
}

let queue: Promise<unknown> = Promise.resolve();

function inTurn(run: () => Promise<Answer>): Promise<Answer> {
  const result = callsQueue ? queue.then(run) : run();
  queue = result.catch(() => {});
  return result;
}

async function answer(route: string, body: unknown): Promise<Answer> {
  if (route !== "POST /exec") return [404, { detail: "Not Found" }];
  const request = execRequest.safeParse(body).data;
  // As a Python server does, it repeats the input that it refuses.
  return request ? inTurn(() => exec(request)) : [422, { detail: [{ msg: "Invalid request", input: body }] }];
}

createServer({ keepAliveTimeout: 0, noDelay: true }, async (request, response) => {
  const input = await json(request).catch(() => undefined);
  const [status, body] = await answer(`${request.method} ${request.url}`, input).catch(
    (error: Error): Answer => [500, { detail: error.message }],
  );
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}).listen(8080, () => console.log("listening"));
