import { messageOf } from "@sandport/core/internal";
import type { Call } from "../account.ts";
import { EVENT_STREAM, exceptionFrame, resultFrame } from "../protocol/event-stream.ts";
import { AwsException, throttled, validateJson } from "../protocol/exception.ts";
import type { AwsSwitches } from "../switches.ts";
import { notActive, notFound, type Sessions } from "./sessions.ts";
import { runTool, toolCall } from "./tools.ts";

const SESSION_HEADER = "x-amzn-code-interpreter-session-id";
const MOST_CALLS = 10;
const LARGEST_REQUEST_BYTES = 100_000_000;

/** InvokeCodeInterpreter. */
export async function invoke(sessions: Sessions, switches: AwsSwitches, call: Call): Promise<Response> {
  const { request, params, body } = call;
  if (body.length > LARGEST_REQUEST_BYTES) throw new AwsException("ValidationException", "Request is too large");
  const tool = validateJson(toolCall, body);
  const session = sessions.find({ ...params, sessionId: request.headers.get(SESSION_HEADER) });
  const stream = (frames: Buffer | ReadableStream): Response =>
    new Response(frames, { headers: { "content-type": EVENT_STREAM, [SESSION_HEADER]: session.id } });

  const { machine } = session;
  if (!machine) {
    if (switches.deadSession === "frame") return stream(exceptionFrame(notActive(session.id)));
    throw switches.deadSession === 404 ? notFound(session.id) : notActive(session.id);
  }
  if (session.callsInFlight >= MOST_CALLS) {
    const quota = new AwsException("ServiceQuotaExceededException", "Too many concurrent invocations for the session");
    if (switches.tooManyCalls === "frame") return stream(exceptionFrame(quota));
    throw switches.tooManyCalls === 402 ? quota : throttled();
  }

  /** Undefined stands for a connection that is reset. */
  const framesAfter = (error: unknown): Buffer | undefined => {
    const stopped = session.machine !== machine;
    if (stopped && switches.stoppedMidCall === "reset") return undefined;
    if (stopped && switches.stoppedMidCall === "empty-stream") return Buffer.alloc(0);
    return exceptionFrame(new AwsException("InternalServerException", stopped ? "Internal error" : messageOf(error)));
  };
  session.callsInFlight++;
  const finished = runTool(tool, { machine, switches, signal: request.signal })
    .then((results) => Buffer.concat(results.map(resultFrame)), framesAfter)
    .finally(() => session.callsInFlight--);

  if (switches.headers === "with-result") {
    const frames = await finished;
    return frames ? stream(frames) : Response.error();
  }
  return stream(
    new ReadableStream({
      async start(controller) {
        const frames = await finished;
        if (!frames) throw new Error("The session stopped.");
        controller.enqueue(frames);
        controller.close();
      },
    }),
  );
}
