import { createHash } from "node:crypto";
import { type CommandResult, type Sandbox, SandboxError } from "@sandport/core";
import { WITNESS } from "./cloud.ts";

/** What befalls a call, beyond the faults on the wire. */
export type Upset = "none" | "abort" | "killed client" | "replaced machine";

/** A number from 0 up to 1 that the seed and the question fix. */
export const draw = (seed: number, question: string): number =>
  createHash("sha256").update(`${seed} ${question}`).digest().readUInt32BE() / 2 ** 32;

/** One command, whose true result follows from its name. */
export interface Order {
  readonly name: string;
  readonly command: readonly string[];
  readonly exitCode: number;
  readonly style: "run" | "keyed" | "stream" | "start";
}

export function orderFor(seed: number, index: number, seconds = 0): Order {
  const name = `c${index}`;
  const exitCode = Math.floor(draw(seed, `code ${name}`) * 256);
  const styles = ["run", "run", "run", "run", "run", "keyed", "keyed", "stream", "stream", "start"] as const;
  const work = seconds > 0 ? `sleep ${seconds}; ` : "";
  const script = `echo ${name} >>${WITNESS}; echo out ${name}; ${work}echo err ${name} >&2; exit ${exitCode}`;
  return { name, exitCode, command: ["sh", "-c", script], style: styles[Math.floor(draw(seed, name) * 10)] ?? "run" };
}

type Result = Pick<CommandResult, "exitCode" | "stdout" | "stderr">;

/** What the caller was told. */
export type Told =
  | { readonly is: "result"; readonly result: Result }
  /** `effect` speaks of the command: an error in reading a job that had started has "applied". */
  | { readonly is: "error"; readonly code: string; readonly effect: SandboxError["effect"]; readonly message: string }
  | { readonly is: "nothing" };

export interface Outcome {
  readonly order: Order;
  readonly upset: Upset;
  readonly told: Told;
}

export async function place(box: Sandbox, { name, command, style }: Order, signal?: AbortSignal): Promise<Told> {
  let started = false;
  try {
    if (style === "stream") return { is: "result", result: await gather(box.stream(command, { signal })) };
    if (style === "start") {
      const job = await box.start(command, { signal });
      started = true;
      return { is: "result", result: await job.wait({ signal }) };
    }
    const idempotencyKey = style === "keyed" ? name : undefined;
    return { is: "result", result: await box.run(command, { signal, idempotencyKey }) };
  } catch (error) {
    if (!SandboxError.is(error)) throw error;
    return { is: "error", code: error.code, effect: started ? "applied" : error.effect, message: error.message };
  }
}

async function gather(output: ReturnType<Sandbox["stream"]>): Promise<Result> {
  const result: { -readonly [K in keyof Result]: Result[K] } = { exitCode: null, stdout: "", stderr: "" };
  for await (const item of output) {
    if (item.type === "end") result.exitCode = item.exitCode;
    else result[item.type] += item.text;
  }
  return result;
}
