import { expect, test } from "vitest";
import { aws } from "./aws.ts";
import { parseOptions } from "./options.ts";

const arn = (resource: string) => `arn:aws:bedrock-agentcore:eu-west-1:123456789012:${resource}/mine-AbCdE12345`;

test.for([
  [{ runtime: "lambda" }, "INVALID_INPUT", /options.runtime must be "code-interpreter" or/],
  [{ runtime: "agent-runtime" }, "INVALID_INPUT", /runtimeArn is needed.*sandport provision aws/],
  [{ runtime: "agent-runtime", runtimeArn: "mine" }, "INVALID_INPUT", /runtimeArn must be arn:/],
  [
    { runtime: "agent-runtime", runtimeArn: arn("runtime"), region: "us-east-1" },
    "INVALID_INPUT",
    /ARN is in eu-west-1/,
  ],
  [{ runtimeArn: arn("runtime") }, "UNSUPPORTED", /needs runtime: "agent-runtime"/],
  [{ interpreter: "../other" }, "INVALID_INPUT", /options.interpreter must be/],
  [{ region: "example.com/" }, "INVALID_INPUT", /options.region must be a region/],
  [{ endpoint: "localhost:4000" }, "INVALID_INPUT", /options.endpoint must be an http/],
  [{ credentials: { accessKeyId: "A" } }, "INVALID_INPUT", /secretAccessKey/],
  [{ callsPerSecond: 0 }, "INVALID_INPUT", /callsPerSecond must be above zero/],
  [{ profile: "work" }, "UNSUPPORTED", /options.profile is not an option/],
  [{ scope: "" }, "INVALID_INPUT", /options.scope/],
])("refuses %j", ([options, code, message]) => {
  expect(() => aws(options)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
});

test("an ARN gives the region, and a custom interpreter's id", () => {
  expect(parseOptions({ interpreter: arn("code-interpreter-custom") })).toMatchObject({
    backend: { interpreter: "mine-AbCdE12345" },
    connection: { region: "eu-west-1", callsPerSecond: 30 },
  });
});
