import type { Socket } from "node:net";
import { addAbortSignal } from "node:stream";
import * as z from "zod/mini";
import type { Engine } from "./engine.ts";
import { connectionLost } from "./errors.ts";
import { FrameReader } from "./frames.ts";

export interface Script {
  readonly text: string;
  readonly args?: readonly string[];
  /** Default: the image's. */
  readonly user?: string;
  /** Over the image's. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** For `askScript`. Its end is not signalled. */
  readonly input?: string;
}

const LONGEST_LINE = 4096;

/** Starts a script in a container, and gives its framed streams. It starts in "/", as WORKDIR may have been removed. */
export async function attachScript(engine: Engine, id: string, script: Script, signal: AbortSignal): Promise<Socket> {
  const body = {
    Cmd: ["/bin/sh", "-c", script.text, "sh", ...(script.args ?? [])],
    User: script.user,
    Env: script.env && Object.entries(script.env).map(([name, value]) => `${name}=${value}`),
    WorkingDir: "/",
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
  };
  const made = await engine.call({ operation: "exec", method: "POST", path: `/containers/${id}/exec`, body }, signal);
  const path = `/exec/${made.json(z.object({ Id: z.hex() })).Id}/start`;
  return engine.hijack({ operation: "attach", method: "POST", path, body: { Detach: false, Tty: false } }, signal);
}

/** Runs a script whose last step prints one line. It does not wait for the exit, which the engine is slow to report. */
export async function askScript(engine: Engine, id: string, script: Script, signal: AbortSignal): Promise<string> {
  const socket = addAbortSignal(signal, await attachScript(engine, id, script, signal));
  if (script.input) socket.write(script.input);
  const frames = new FrameReader();
  let output = "";
  try {
    for await (const chunk of socket) {
      output += Buffer.concat([...frames.stdout(chunk)]).toString();
      if (output.includes("\n") || output.length > LONGEST_LINE) return output.slice(0, LONGEST_LINE).trim();
    }
    throw new Error("a script in the container ended without an answer");
  } catch (error) {
    throw connectionLost(error);
  }
}
