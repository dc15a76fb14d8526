import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { ProviderOptions } from "@sandport/core";
import type { AnyProvider, ChildRecipe } from "./backend.ts";

/** Runs in another process, from its source text: it can use its arguments and Node's globals, and nothing else. */
export type ChildTask<Input, Output> = (
  provider: AnyProvider,
  input: Input,
  report: (value: Output) => void,
) => Promise<unknown>;

export interface Child<Output> {
  readonly pid: number;
  /** The next value that the task reports. */
  next(): Promise<Output>;
  /** Its exit code, once it has ended by itself or been killed. */
  readonly exited: Promise<number | null>;
  /** SIGKILL. */
  kill(): Promise<void>;
}

export function startChild<Input, Output>(
  recipe: ChildRecipe,
  options: ProviderOptions,
  task: ChildTask<Input, Output>,
  input: Input,
): Child<Output> {
  // `__name` is a helper that some compilers leave in a function's text.
  const program = `
    const __name = (named) => named;
    const factory = (await import(${JSON.stringify(recipe.module)}))[${JSON.stringify(recipe.export)}];
    const provider = factory(${JSON.stringify({ ...recipe.options, ...options })});
    await (${task})(provider, ${JSON.stringify(input)}, (value) => console.log(JSON.stringify(value)));`;
  const child = spawn(process.execPath, ["--input-type=module"], { env: { ...process.env, ...recipe.env } });
  child.stdin.on("error", () => {}).end(program);
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const exited = once(child, "exit").then(([code]) => code as number | null);
  return {
    pid: child.pid as number,
    exited,
    async next() {
      const line = await lines.next();
      if (line.done) throw new Error(`The other process ended with ${await exited} and no report:\n${stderr}`);
      return JSON.parse(line.value) as Output;
    },
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
