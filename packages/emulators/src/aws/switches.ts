/**
 * Where AWS's behaviour is undocumented or its sources disagree: each switch with its settings. The first is the default.
 */
export const AWS_SWITCHES = {
  // Code Interpreter: sessions
  /** An invoke on a session that has ended. */
  deadSession: [400, 404, "frame"],
  secondStop: [404, 409, 400, 200],
  /** Any call on an id that was never issued. */
  unknownSession: [404, 400],
  terminatedSessions: ["shown", "forgotten"],
  listOrder: ["newest-first", "oldest-first"],
  /** How long after its start a session is missing from lists. */
  listLagMs: [0, 1000],
  repeatedClientToken: ["same-session", "new-session"],

  // Code Interpreter: tools
  /** An invoke beyond the ten in flight. */
  tooManyCalls: [402, 429, "frame"],
  /** Terminal output past this is dropped without a word. */
  outputCap: [100_000_000, 65_536],
  headers: ["with-result", "at-once"],
  results: ["one-event", "many-events"],
  shell: ["bash", "sh"],
  /** A bare image has no setsid, tar or gzip, like Amazon Linux's own container. It needs Python on the backing. */
  image: ["full", "bare"],
  /** Whether a child that calls setsid outlives its command. */
  setsid: ["ended", "escapes"],
  fileReads: ["text", "blob"],
  /** What a call in flight sees when its session stops. */
  stoppedMidCall: ["reset", "empty-stream", "frame"],
  /** What becomes of a command whose caller hangs up. */
  hangUp: ["runs-on", "is-stopped"],

  // Runtime
  /** A call on a session whose machine is booting for another call. */
  whileBooting: [409, "waits"],
  stopWithNoMachine: [404, 200],
  /** Calls at once in one session. */
  runtimeCallCap: [1000, 4],
  newRuntimes: ["lack-mmds-v2", "have-mmds-v2"],
  /** The platform of a runtime that names none. On V2, every machine starts from one memory snapshot. */
  defaultPlatform: ["V2", "V1"],
  /** A HealthyBusy ping that has no `time_of_last_update`. */
  untimedPing: ["ignored", "counts"],
  /** Whether the DEFAULT endpoint serves a version as soon as its runtime is READY. */
  endpoint: ["lags", "keeps-up"],
} as const;

export type AwsSwitches = { -readonly [Name in keyof typeof AWS_SWITCHES]: (typeof AWS_SWITCHES)[Name][number] };

export function defaultSwitches(): AwsSwitches {
  return Object.fromEntries(Object.entries(AWS_SWITCHES).map(([name, [first]]) => [name, first])) as AwsSwitches;
}
