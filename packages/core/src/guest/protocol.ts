// All that the client can ask of the shell guest, and all that it can hear back. docs/guest.md says how to add to it.
//
// A sandbox keeps the guest that made it, so any client can meet any guest. Nothing here may change its name or its
// meaning. An argument may be added at the end, where a guest that ignores it still does right.
import * as z from "zod/mini";
import * as schemas from "../api/schemas.ts";

/** It would change only with the framing. A guest answers "unsupported" to any other. */
export const CALL_VERSION = 1;

const wholeNumber = z.pipe(z.string().check(z.regex(/^\d{1,15}$/)), z.transform(Number));
const noWords = z.tuple([]);
const anyWords = z.array(z.string());
const offsetAndSize = z.tuple([wholeNumber, wholeNumber]);

/** The words on each frame's first line. Some frames have bytes after it, their body. */
export const frameWords = {
  // Any call can get one of these in place of its answer. It has then done nothing.
  /** The machine has no guest, or the guest has no records. */
  blank: noWords,
  /** The records are those of another generation, or of another machine. */
  replaced: noWords,
  /** The guest's helpers are not running, and could not be started. */
  dormant: noWords,
  /** The guest does not speak this `CALL_VERSION`. */
  unsupported: noWords,
  /** The guest lacks the operation, or something else that the call needs. */
  unknown: noWords,

  /** The body is an errno, or a tool's message. */
  failed: noWords,
  /** Generation, ready, and the client's own note. The body is the workdir. 0.1.0 reads exactly these three words. */
  identity: z.tuple([z.string().check(z.regex(/^\w{1,64}$/)), z.enum(["0", "1"]), z.string()]),
  /** For how long the creator of a sandbox that is not ready has not been heard. */
  "creator-silent": z.tuple([wholeNumber]),

  started: noWords,
  refused: z.tuple([
    z.enum([
      "fenced",
      "sealed",
      "conflict",
      "no-program",
      "no-cwd",
      "cwd-not-a-folder",
      "cwd-denied",
      "disk-full",
      "unsupervised",
      "no-terminal",
    ]),
  ]),
  /** The guest could not write the fence or the seal that its answer would rest on. */
  undecided: noWords,
  /** No such job has started. */
  missing: noWords,
  /** Where the body starts in the stream, and how long the stream is so far. */
  out: offsetAndSize,
  err: offsetAndSize,
  /** Status, exit code, milliseconds, and the signals, ended processes and survivors of the cleanup. */
  end: z.tuple([
    z.enum(["exited", "timed-out", "cancelled", "abandoned", "lost"]),
    z.string().check(z.regex(/^(-|\d{1,3})$/)),
    // The two clock readings come from different processes, so a very short job may seem to end before it began.
    z.pipe(
      z.string().check(z.regex(/^-?\d{1,15}$/)),
      z.transform((ms) => Math.max(Number(ms), 0)),
    ),
    z.enum(["-", "TERM", "TERM,KILL"]),
    wholeNumber,
    wholeNumber,
  ]),
  /** The job takes no more input, and did not take this. */
  closed: noWords,
  /** A job that is worth polling. */
  news: z.tuple([schemas.id]),
  /** A job and when it started. Its `end` follows, if it has one. */
  job: z.tuple([schemas.id, wholeNumber]),
  /** How many lines of the journal were read. */
  lines: z.tuple([wholeNumber]),

  port: z.tuple([z.enum(["closed", "loopback-only", "open", "no-client"])]),
  /** What `stat` printed. The body is the absolute path. */
  stat: anyWords,
  /** A file's size, and then words that change whenever it does. */
  version: z.tuple([wholeNumber], z.string()),
  /** The body is a file's bytes. */
  data: noWords,
  /** The body is how gzip would end those bytes: their CRC-32 and their number. */
  checksum: noWords,
};

/** The guest's unit of time. */
type Hundredths = number;
type Flag = 0 | 1;

/** How to read a job's output. shell/call/output.sh explains each word. */
export type PlanWords = [
  wait: Hundredths,
  until: "output" | "end",
  lease: Hundredths,
  pageBytes: number,
  newestBytes: number,
  stdoutOffset: number,
  stderrOffset: number,
  stdoutSeen: number,
  stderrSeen: number,
  paces: Flag,
];
type AttemptWords = [job: string, attempt: string, fingerprint: string];
type PageFrames = "err" | "out" | "end";
type NoJobFrames = "missing" | "undecided";
type VerdictFrames = "started" | "refused" | "undecided" | PageFrames;

/** Operation "a-b" is the guest's function `sp_op_a_b`. */
export interface Operations {
  init: {
    args: [
      random: string,
      note: string,
      workdir: string,
      ready: Flag,
      launched: "1" | "",
      environment: string,
      superseded: string,
      tracing: "1" | "",
    ];
    frames: "identity" | "creator-silent" | "failed";
  };
  identify: { args: []; frames: "identity" | "creator-silent" };
  "setting-up": { args: []; frames: never };
  ready: { args: []; frames: "failed" };
  pausing: { args: []; frames: "failed" };
  launch: { args: []; frames: never };

  start: {
    args: [...AttemptWords, patience: Hundredths, released: string, spec: string, ...PlanWords];
    frames: VerdictFrames;
  };
  resolve: { args: [...AttemptWords, ...PlanWords]; frames: VerdictFrames };
  poll: { args: [job: string, seal: Flag, ...PlanWords]; frames: PageFrames | NoJobFrames };
  /** Each job has four words: its id, until, and how much of each stream was seen. */
  watch: {
    args: [watcher: string, turn: number, wait: Hundredths, lease: Hundredths, ...jobs: (string | number)[]];
    frames: "news";
  };
  /** `data` is printf's escapes for "escaped", and the size of the call's input for "bytes". */
  input: {
    args: [job: string, writer: string, number: number, form: "escaped" | "bytes" | "close", data: string | number];
    frames: "closed" | "failed" | NoJobFrames;
  };
  "keep-alive": { args: [job: string, lease: Hundredths]; frames: NoJobFrames };
  cancel: { args: [job: string, seal: Flag, leftovers: "keep" | "end", wait: Hundredths]; frames: "end" | NoJobFrames };
  release: { args: string[]; frames: never };
  jobs: { args: [firstLine: number, lines: number]; frames: "job" | "end" | "lines" };

  stage: { args: [name: string, size: number]; frames: "failed" };
  "stage-at": { args: [name: string, offset: number, size: number]; frames: "failed" };
  discard: { args: [name: string]; frames: never };
  stat: { args: [path: string]; frames: "stat" | "failed" };
  read: {
    args: [path: string, offset: number, length: number, page: "first" | "later"];
    frames: "version" | "data" | "failed";
  };
  checksum: { args: [path: string, offset: number, length: number]; frames: "checksum" };
  probe: { args: [port: number, httpPath: string]; frames: "port" };
}

/** File job "a_b" is the guest's function `sp_file_a_b`. It has these arguments, and is started like a command. */
export interface FileJobs {
  write: [path: string, octalMode: string];
  write_many: string[];
  unpack: [path: string, octalMode: string];
  mkdir: [path: string];
  remove: [path: string, recursive: Flag];
  rename: [from: string, to: string];
  list: [path: string, recursive: Flag, depth: number | "", ...exclusions: string[]];
  pack: [path: string, name: string];
  archive: [path: string, marker: string, only: string, ...exclusions: string[]];
  open_draft: [path: string, name: string];
  add_to_draft: [draft: string];
  fill_draft: [draft: string, escapedName: string, blockBytes: number, ending: string, ...runs: number[]];
  merge_draft: [draft: string, path: string, octalMode: string];
  feed: [job: string, action: "write" | "close"];
  signal: [job: string, name: string];
  resize: [job: string, columns: number, rows: number];
  set_environment: [];
}

/**
 * The functions that the first guest, of 0.1.0, has. It would answer a call for any other as a success, so the client
 * checks that the function is there, in the same request. Nothing is ever added here.
 */
const FIRST_FUNCTIONS = new Set([
  ..."init identify ready launch start resolve poll watch keep_alive cancel release jobs stage discard stat read probe"
    .split(" ")
    .map((name) => `sp_op_${name}`),
  ..."write write_many unpack mkdir remove rename list pack feed set_environment"
    .split(" ")
    .map((name) => `sp_file_${name}`),
]);

export function mayBeMissing(guestFunction: string): boolean {
  return !FIRST_FUNCTIONS.has(guestFunction);
}

export type Operation = keyof Operations;
export type FrameType = keyof typeof frameWords;
export type WordsOf<T extends FrameType> = z.infer<(typeof frameWords)[T]>;
/** What a call's `parse` may be given. */
export type FrameTypesOf<O extends Operation> = Operations[O]["frames"] | "blank" | "replaced";
