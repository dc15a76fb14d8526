export interface Settings {
  /** Fewer rounds and a tenth of the sizes. It shows that everything runs; its figures are not for quoting. */
  readonly quick: boolean;
  /** SANDPORT_HOME for this run. */
  readonly home: string;
  /** For files that a scenario makes. */
  readonly scratch: string;
  readonly images: { readonly busybox: string; readonly bash: string };
}

export interface Row {
  readonly work: string;
  readonly measured: string;
  readonly beside: string;
  readonly result: string;
  readonly target: string;
  /** Undefined where there is only a figure to report. */
  readonly met: boolean | undefined;
}

export interface Scenario {
  /** For --only. */
  readonly name: string;
  readonly table: "speed" | "growth";
  /** What this machine lacks for it, if anything. */
  missing?(settings: Settings): Promise<string | undefined>;
  run(settings: Settings): AsyncIterable<Row>;
}
