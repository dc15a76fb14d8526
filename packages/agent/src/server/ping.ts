export interface Ping {
  readonly status: "Healthy" | "HealthyBusy";
  /** In Unix seconds. AgentCore ignores a busy status without it, and takes any change of it for activity. */
  readonly time_of_last_update: number;
}

/** The answer to AgentCore's next ping, given the last one. */
export function nextPing(last: Ping | undefined, busy: boolean): Ping {
  const status = busy ? "HealthyBusy" : "Healthy";
  return last?.status === status ? last : { status, time_of_last_update: Math.floor(Date.now() / 1000) };
}
