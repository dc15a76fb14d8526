import { unsupported } from "../api/parse-input.ts";
import { beyondGuest } from "../commands/terminal.ts";
import type { Guest, GuestFiles, GuestJobs } from "../driver/guest.ts";

type Signal = AbortSignal | undefined;

export interface Guard {
  /** Looked up at each call, since a handle's generation may be learnt late, or renewed. */
  current(): Guest;
  /** Throws unless the call may go ahead. */
  before(signal: Signal): Promise<unknown>;
  /** The sandbox has answered. */
  answered?(): void;
  /** Adds to an error what only the handle knows. */
  explain(error: unknown): unknown;
}

function lacks(ability: string): never {
  throw unsupported(
    `This provider's guest cannot ${ability}. Use files.upload and files.download, or another provider.`,
  );
}

/** The guest as one handle sees it. */
export function guardedGuest({ current, before, answered, explain }: Guard): Guest {
  async function call<T>(signal: Signal, work: (guest: Guest) => Promise<T>): Promise<T> {
    try {
      await before(signal);
      const result = await work(current());
      answered?.();
      return result;
    } catch (error) {
      throw explain(error);
    }
  }
  async function* stream<T>(signal: Signal, work: (guest: Guest) => AsyncIterable<T>): AsyncIterable<T> {
    try {
      await before(signal);
      yield* work(current());
    } catch (error) {
      throw explain(error);
    }
  }
  const jobs: GuestJobs = {
    start: (spec, plan, signal) =>
      call(signal, ({ jobs }) =>
        spec.terminal && !jobs.resize ? beyondGuest("options.terminal") : jobs.start(spec, plan, signal),
      ),
    read: (jobId, from, plan, signal) => call(signal, ({ jobs }) => jobs.read(jobId, from, plan, signal)),
    cancel: (jobId, leftovers, signal) => call(signal, ({ jobs }) => jobs.cancel(jobId, leftovers, signal)),
    keepAlive: (...args) => current().jobs.keepAlive(...args),
    release: (...args) => current().jobs.release(...args),
    write: (jobId, data, signal) => call(signal, ({ jobs }) => jobs.write(jobId, data, signal)),
    signal: (jobId, name, signal) =>
      call(signal, ({ jobs }) => jobs.signal?.(jobId, name, signal) ?? beyondGuest("signal()")),
    resize: (jobId, size, signal) =>
      call(signal, ({ jobs }) => jobs.resize?.(jobId, size, signal) ?? beyondGuest("resize()")),
    list: (signal) => call(signal, ({ jobs }) => jobs.list(signal)),
    probePort: (port, httpPath, signal) => call(signal, ({ jobs }) => jobs.probePort(port, httpPath, signal)),
  };
  const files: GuestFiles = {
    read: (path, range, signal) => stream(signal, ({ files }) => files.read(path, range, signal)),
    write: (path, content, mode, signal) => call(signal, ({ files }) => files.write(path, content, mode, signal)),
    writeMany: (contents, signal) => call(signal, ({ files }) => files.writeMany(contents, signal)),
    stat: (path, signal) => call(signal, ({ files }) => files.stat(path, signal)),
    list: (path, recursive, signal, bounds) => call(signal, ({ files }) => files.list(path, recursive, signal, bounds)),
    mkdir: (path, signal) => call(signal, ({ files }) => files.mkdir(path, signal)),
    remove: (path, recursive, signal) => call(signal, ({ files }) => files.remove(path, recursive, signal)),
    rename: (from, to, signal) => call(signal, ({ files }) => files.rename(from, to, signal)),
    unpack: (path, archive, mode, signal) => call(signal, ({ files }) => files.unpack(path, archive, mode, signal)),
    pack: (path, signal) => stream(signal, ({ files }) => files.pack(path, signal)),
    readFolder: (path, query, signal) =>
      stream(signal, ({ files }) => files.readFolder?.(path, query, signal) ?? lacks("stream a folder")),
    writeFolder: (path, entries, signal) =>
      call(signal, ({ files }) => files.writeFolder?.(path, entries, signal) ?? lacks("extract an archive")),
  };
  return {
    init: (setup, signal) => current().init(setup, signal),
    identify: (signal) => current().identify(signal),
    markReady: (signal) => current().markReady(signal),
    readEnv: (signal) => call(signal, (guest) => guest.readEnv?.(signal) ?? beyondGuest("options.from")),
    hold: async (request, signal) => current().hold?.(request, signal),
    jobs,
    files,
  };
}
