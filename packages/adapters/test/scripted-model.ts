import { MockLanguageModelV4 } from "ai/test";

export type Call = [tool: string, input: object];

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model for the AI SDK and Mastra that makes one call a turn. A function gets what the model has seen so far. */
export function scriptedModel(script: (Call | ((shown: string[]) => Call))[]) {
  const shown: string[] = [];
  let turn = 0;
  const model = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
      shown.splice(0, shown.length, ...results.map((part) => ("output" in part ? textOf(part.output) : "")));
      const next = script[turn++];
      if (!next) {
        return {
          content: [{ type: "text", text: "done" }],
          finishReason: { unified: "stop", raw: "" },
          usage,
          warnings: [],
        };
      }
      const [toolName, input] = typeof next === "function" ? next(shown) : next;
      return {
        content: [{ type: "tool-call", toolCallId: `call-${turn}`, toolName, input: JSON.stringify(input) }],
        finishReason: { unified: "tool-calls", raw: "" },
        usage,
        warnings: [],
      };
    },
  });
  return { model, shown };
}

function textOf(output: object): string {
  const value = "value" in output ? output.value : output;
  return typeof value === "string" ? value : JSON.stringify(value).replaceAll("\\n", "\n");
}
