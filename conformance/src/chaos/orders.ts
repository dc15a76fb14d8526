import { openContext } from "@sandport/code";
import { type CommandResult, type Sandbox, SandboxError } from "@sandport/core";
import { WITNESS } from "./cloud.ts";
import { draw } from "./draw.ts";

/** What befalls a call, beyond the faults on the wire. */
export type Upset = "none" | "abort" | "killed client" | "replaced machine";

/** One command, whose true result follows from its name. */
export interface Order {
  readonly name: string;
  readonly command: readonly string[];
  readonly exitCode: number;
  readonly style: "run" | "keyed" | "stream" | "start" | "cell";
}

export function orderFor(seed: number, index: number, seconds = 0): Order {
  const name = `c${index}`;
  const exitCode = Math.floor(draw(seed, `code ${name}`) * 256);
  const styles = ["run", "run", "run", "run", "cell", "keyed", "keyed", "stream", "stream", "start"] as const;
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
    if (style === "cell") return { is: "result", result: await runAsCell(box, command, signal) };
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

/** Each call opens the context anew, as a serverless handler would, so openings race and meet faults too. */
async function runAsCell(box: Sandbox, [program, ...words]: readonly string[], signal?: AbortSignal): Promise<Result> {
  const context = await openContext(box, { language: "javascript", signal });
  const call = JSON.stringify([program, words, { stdio: "inherit" }]);
  const { value, stdout, stderr } = await context.run(`require("child_process").spawnSync(...${call}).status`, {
    signal,
  });
  return { exitCode: value ? Number(value["text/plain"]) : null, stdout, stderr };
}

async function gather(output: ReturnType<Sandbox["stream"]>): Promise<Result> {
  const result: { -readonly [K in keyof Result]: Result[K] } = { exitCode: null, stdout: "", stderr: "" };
  for await (const item of output) {
    if (item.type === "end") result.exitCode = item.exitCode;
    else result[item.type] += item.text;
  }
  return result;
}
