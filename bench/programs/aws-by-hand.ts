import { BedrockAgentCoreClient, InvokeCodeInterpreterCommand } from "@aws-sdk/client-bedrock-agentcore";

const { connection, sessionId }: { connection: object; sessionId: string } = JSON.parse(process.argv[2] ?? "");
const { stream = [] } = await new BedrockAgentCoreClient(connection).send(
  new InvokeCodeInterpreterCommand({
    codeInterpreterIdentifier: "aws.codeinterpreter.v1",
    sessionId,
    name: "executeCommand",
    arguments: { command: "echo hi" },
  }),
);
for await (const { result } of stream) process.stdout.write(result?.structuredContent?.stdout ?? "");
