import program from "./generated/agent.ts";
import init from "./generated/init.ts";

/** The whole agent: one CommonJS file for Node 20 or later. */
export const agentProgram: string = program;

/** What `agentDockerfile` expects that file to be called, in the build's folder. */
export const agentFileName = "sandport-agent.cjs";

/** How the image starts the agent that it holds at `path`. It stops on INT, because `pkill` sends TERM. */
export function agentEntrypoint(path: string): { argv: [string, ...string[]]; env: Record<string, string> } {
  return { argv: ["/bin/sh", "-c", init.trim(), "init", "INT", path], env: { SANDPORT_AGENT_NODE: "node" } };
}

/** `baseImage` needs Node on its PATH and a shell. With no RUN, it builds for any processor without emulation. */
export function agentDockerfile(baseImage = "node:22-slim"): string {
  const { argv, env } = agentEntrypoint(`/opt/${agentFileName}`);
  const variables = Object.entries({ HOME: "/sandbox", ...env }).map((entry) => entry.join("="));
  return `FROM scratch AS empty
WORKDIR /sandbox

FROM ${baseImage}
COPY ${agentFileName} /opt/${agentFileName}
COPY --from=empty --chown=1000:1000 /sandbox /sandbox
USER 1000:1000
ENV ${variables.join(" ")}
WORKDIR /sandbox
EXPOSE 8080
STOPSIGNAL SIGINT
ENTRYPOINT ${JSON.stringify(argv)}
`;
}
