/** One request from the core to a driver or its channel. */
export interface Call {
  /** A driver's method ("create", "get", "find", "delete") or a channel's operation ("start", "poll", "resolve"). */
  readonly operation: string;
  readonly sandboxId: string | undefined;
  /** The method's first argument, or the ChannelRequest. */
  readonly input: unknown;
  readonly signal: AbortSignal;
  /** Passes it on. May be called late, or more than once. */
  send(signal?: AbortSignal): Promise<unknown>;
}

export type Interceptor = (call: Call) => Promise<unknown>;
