import { SandboxError } from "@sandport/core";
import { expect, test, vi } from "vitest";
import * as z from "zod/mini";
import { LazySandbox } from "./lazy-sandbox.ts";
import { toolAdder } from "./tool.ts";

async function replyAfter(error: SandboxError): Promise<string> {
  const registerTool = vi.fn();
  const addTool = toolAdder({ registerTool }, new LazySandbox(async () => ({}), 0));
  addTool({ name: "run", description: "", input: z.object({}), action: "command", call: () => Promise.reject(error) });
  const [, , handle] = registerTool.mock.calls[0];
  return (await handle({}, { mcpReq: {} })).content[0].text;
}

test("the model is sent to poll a job whose outcome is unknown", async () => {
  const error = new SandboxError("OUTCOME_UNKNOWN", "No reply.", { effect: "unknown", jobId: "j1" });
  expect(await replyAfter(error)).toContain("poll job j1");
});

test("the model is not sent to poll a job that does not exist", async () => {
  const error = new SandboxError("JOB_NOT_FOUND", "There is no job j1.", { effect: "none", jobId: "j1" });
  expect(await replyAfter(error)).toBe("There is no job j1.");
});
