import { getConfig, getCurrentTaskInput } from "@langchain/langgraph";
import * as z from "zod/mini";
import type { ToolCall } from "../model/tool-call.ts";

// A task's namespace is unique to its run, and is the same when the run resumes from a checkpoint.
const toolTask = z.object({ checkpoint_ns: z.string().check(z.minLength(1)) });
const toolInput = z.object({
  lg_tool_call: z.object({ id: z.string(), name: z.literal("execute"), args: z.object({ command: z.string() }) }),
});

/** The run's abort signal. A backend is passed none, but LangGraph keeps it in the async context. */
export function currentSignal(): AbortSignal | undefined {
  return getConfig()?.signal;
}

/** `toolCall` is set only when `command` is what the model asked the `execute` tool for. */
export function currentCall(command: string): { signal: AbortSignal | undefined; toolCall?: ToolCall } {
  const signal = currentSignal();
  const task = toolTask.safeParse(getConfig()?.configurable).data;
  const call = task && toolInput.safeParse(taskInput()).data?.lg_tool_call;
  if (!task || call?.args.command !== command) return { signal };
  return { signal, toolCall: { runId: task.checkpoint_ns, toolCallId: call.id } };
}

function taskInput(): unknown {
  try {
    return getCurrentTaskInput();
  } catch {
    // Outside a graph's task there is none.
    return undefined;
  }
}
