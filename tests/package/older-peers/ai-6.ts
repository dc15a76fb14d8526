// ai 6 has no sandbox of its own, so the session serves the app's tools. Prints what the model is shown.
import { generateText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { aiSdkSandbox } from "sandport/adapters/ai-sdk";
import { local } from "sandport/local";
import { z } from "zod";

const model = new MockLanguageModelV3({
  doGenerate: {
    content: [{ type: "tool-call", toolCallId: "1", toolName: "shell", input: '{ "command": "cat a.txt" }' }],
    finishReason: { unified: "tool-calls", raw: "" },
    usage: {
      inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 1, text: 1, reasoning: 0 },
    },
    warnings: [],
  },
});

const box = await local().create();
try {
  const session = aiSdkSandbox(box);
  await session.writeTextFile({ path: "a.txt", content: "hello" });
  const shell = tool({
    description: session.description,
    inputSchema: z.object({ command: z.string() }),
    execute: ({ command }, { toolCallId }) => session.run({ command, toolCall: { runId: "run", toolCallId } }),
  });
  const { staticToolResults } = await generateText({ model, prompt: "Go.", tools: { shell } });
  console.log(staticToolResults[0]?.output.stdout);
} finally {
  await box.terminate();
}
