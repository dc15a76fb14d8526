import program from "./generated/agent.ts";
import init from "./generated/init.ts";

/** The whole agent: one CommonJS file for Node 20 or later. */
export const agentProgram: string = program;

/** What `agentDockerfile` expects that file to be called, in the build's folder. */
export const agentFileName = "sandport-agent.cjs";

/** `baseImage` needs Node on its PATH and a shell. */
export function agentDockerfile(baseImage = "node:22-slim"): string {
  const entrypoint = ["/bin/sh", "-c", init.trim(), "init", "node", `/opt/${agentFileName}`];
  return `FROM ${baseImage}
COPY ${agentFileName} /opt/${agentFileName}
RUN mkdir -p /sandbox && chown 1000:1000 /sandbox
USER 1000:1000
ENV HOME=/sandbox
WORKDIR /sandbox
EXPOSE 8080
ENTRYPOINT ${JSON.stringify(entrypoint)}
`;
}
