import { once } from "node:events";
import type { ServerMachine } from "../../bridge/server-machine.ts";
import type { Call } from "../account.ts";
import { EVENT_STREAM, exceptionFrame, resultFrame } from "../protocol/event-stream.ts";
import { AwsException, throttled, validateJson } from "../protocol/exception.ts";
import type { AwsSwitches } from "../switches.ts";
import type { Session } from "./session.ts";
import { notActive, notFound, type Sessions } from "./sessions.ts";
import { type ToolRequest, toolCall } from "./tool-call.ts";

const SESSION_HEADER = "x-amzn-code-interpreter-session-id";
const MOST_CALLS = 10;
/** Linux's limit on one argument, less the rest of the command line. */
const HANGING_COMMAND_BYTES = 128_000;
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

  const finished = runTool(session, machine, { call: tool, switches }, request.signal);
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

/** Gives the frames of the reply, or undefined for a connection that is reset. */
async function runTool(
  session: Session,
  machine: ServerMachine,
  request: ToolRequest,
  hungUp: AbortSignal,
): Promise<Buffer | undefined> {
  const { call, switches } = request;
  if ("command" in call.arguments && Buffer.byteLength(call.arguments.command) > HANGING_COMMAND_BYTES) {
    if (!hungUp.aborted) await once(hungUp, "abort");
    return undefined;
  }
  session.callsInFlight++;
  const signal = switches.hangUp === "is-stopped" ? hungUp : undefined;
  const reply = await machine.request("/", Buffer.from(JSON.stringify(request)), signal);
  session.callsInFlight--;

  const stopped = session.machine !== machine;
  if (!stopped && reply?.status === 200) return Buffer.concat(reply.body.toString().split("\n").map(resultFrame));
  if (stopped && switches.stoppedMidCall === "reset") return undefined;
  if (stopped && switches.stoppedMidCall === "empty-stream") return Buffer.alloc(0);
  const words = reply?.status === 500 ? reply.body.toString() : "Internal error";
  return exceptionFrame(new AwsException("InternalServerException", words));
}
