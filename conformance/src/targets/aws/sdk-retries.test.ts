import { expect, test, vi } from "vitest";
import { Column } from "../../suite/column.ts";
import { runCase } from "../../suite/register.ts";
import { openEmulated } from "./backend.ts";
import { sentOnceCase } from "./wire-cases.ts";

// The real client, but deaf to `maxAttempts`, so that it retries as it does by default.
vi.mock("@aws-sdk/client-bedrock-agentcore", async (original) => {
  const sdk = await original<typeof import("@aws-sdk/client-bedrock-agentcore")>();
  class BedrockAgentCoreClient extends sdk.BedrockAgentCoreClient {
    constructor(config) {
      super({ ...config, maxAttempts: undefined });
    }
  }
  return { ...sdk, BedrockAgentCoreClient };
});

test.skipIf(process.platform !== "linux").for(["code-interpreter", "agent-runtime"] as const)(
  "with the AWS SDK's own retries back on, %s fails D2 (needs Linux)",
  async (runtime) => {
    const column = new Column(await openEmulated(runtime));
    try {
      await expect(runCase(column, sentOnceCase)).rejects.toThrow(/requests after drop-reply.*'execute', 'execute'/);
    } finally {
      await column.close();
    }
  },
);
