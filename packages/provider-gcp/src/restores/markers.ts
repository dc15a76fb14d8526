import { SandboxError } from "@sandport/core";
import type { Channel, DriverContext } from "@sandport/core/driver";
import { type AgentClient, STREAM_BUDGET } from "../agent/agent-client.ts";
import { unreadable } from "../api/json.ts";

/** Empty files by which to tell whether two sandboxes are one machine. A name holds letters, digits, ".", "_" and "-". */
export interface Markers {
  put(name: string, signal: AbortSignal): Promise<void>;
  has(name: string, signal: AbortSignal): Promise<boolean>;
  remove(name: string, signal: AbortSignal): Promise<void>;
}

export function shellMarkers(channel: Channel, context: DriverContext): Markers {
  async function succeeds(command: string, signal: AbortSignal): Promise<boolean> {
    const script = `if ${command}; then echo yes; else echo no; fi`;
    const reply = await channel.run({ operation: "marker", script, timeoutMs: context.budgets().requestMs }, signal);
    const word = Buffer.from(reply).toString().trim();
    if (word !== "yes" && word !== "no") throw unreadable("The sandbox's reply", "it is neither yes nor no");
    return word === "yes";
  }
  return {
    async put(name, signal) {
      if (await succeeds(`mkdir -p /tmp && true >/tmp/${name}`, signal)) return;
      throw new SandboxError("GUEST_REFUSED", "The sandbox's /tmp cannot be written to.", { effect: "none" });
    },
    has: (name, signal) => succeeds(`[ -e /tmp/${name} ]`, signal),
    remove: async (name, signal) => void (await succeeds(`rm -f /tmp/${name}`, signal)),
  };
}

/** The protocol cannot remove a file, so in an image with no `rm` the marker stays. */
export function agentMarkers(agent: AgentClient, context: DriverContext): Markers {
  return {
    put: (name, signal) => agent.writeFile(name, Buffer.alloc(0), signal),
    has: (name, signal) =>
      agent.readFile(name, 0, 1, signal).then(
        () => true,
        (error: unknown) => (SandboxError.is(error, "FILE_NOT_FOUND") ? false : Promise.reject(error)),
      ),
    async remove(name, signal) {
      await agent.exec({ command: ["rm", name], timeoutMs: context.budgets().requestMs }, STREAM_BUDGET, signal);
    },
  };
}
