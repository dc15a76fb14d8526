import * as z from "zod/mini";

const variables = z.object({
  SANDPORT_AGENT_PORT: z._default(z.string().check(z.refine((port) => /^\d+$/.test(port) && +port < 65536)), "8080"),
  SANDPORT_AGENT_HOST: z._default(z.string().check(z.minLength(1)), "0.0.0.0"),
  SANDPORT_AGENT_ROOT: z._default(z.string().check(z.minLength(1)), "/sandbox"),
  // Between the entrypoint and the agent.
  SANDPORT_AGENT_INIT: z.optional(z.string()),
  SANDPORT_AGENT_NODE: z.optional(z.string()),
  SANDPORT_AGENT_RESTARTED: z.optional(z.string()),
});

export interface Settings {
  readonly port: number;
  readonly host: string;
  readonly root: string;
  /** Every other process that the agent can see came from one of its commands. */
  readonly ownsContainer: boolean;
  /** Where an agent leaves word for the next one. Undefined unless the entrypoint would start another. */
  readonly handoverFile: string | undefined;
  readonly isRestart: boolean;
  /** The image's environment, without the agent's own settings. */
  readonly imageEnv: NodeJS.ProcessEnv;
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const { data, error } = variables.safeParse(env);
  if (error) throw new Error(`${String(error.issues[0]?.path[0])} is not valid. Unset it to get the default.`);
  const isSupervised = data.SANDPORT_AGENT_NODE !== undefined && data.SANDPORT_AGENT_INIT === String(process.ppid);
  return {
    port: Number(data.SANDPORT_AGENT_PORT),
    host: data.SANDPORT_AGENT_HOST,
    root: data.SANDPORT_AGENT_ROOT,
    ownsContainer: process.pid === 1 || (process.ppid === 1 && data.SANDPORT_AGENT_INIT === "1"),
    // In memory, where neither a full disk nor emptying /tmp reaches it.
    handoverFile: isSupervised ? `/dev/shm/.sandport-agent-${process.ppid}` : undefined,
    isRestart: data.SANDPORT_AGENT_RESTARTED !== undefined,
    imageEnv: Object.fromEntries(Object.entries(env).filter(([name]) => !(name in variables.shape))),
  };
}
