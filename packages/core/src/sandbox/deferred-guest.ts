import type { Guest, GuestFiles, GuestJobs } from "../guest/guest.ts";

type Signal = AbortSignal | undefined;

/** A guest that is looked up at each call, for a handle whose generation is not yet known or may be renewed. */
export function deferredGuest(current: () => Guest, identify: (signal: Signal) => Promise<unknown>): Guest {
  const guest = async (signal: Signal): Promise<Guest> => {
    await identify(signal);
    return current();
  };
  const jobs: GuestJobs = {
    start: async (spec, plan, signal) => (await guest(signal)).jobs.start(spec, plan, signal),
    read: async (jobId, from, plan, signal) => (await guest(signal)).jobs.read(jobId, from, plan, signal),
    cancel: async (jobId, leftovers, signal) => (await guest(signal)).jobs.cancel(jobId, leftovers, signal),
    keepAlive: (jobId) => current().jobs.keepAlive(jobId),
    release: (jobId, outputBytes) => current().jobs.release(jobId, outputBytes),
    write: async (jobId, data, signal) => (await guest(signal)).jobs.write(jobId, data, signal),
    list: async (signal) => (await guest(signal)).jobs.list(signal),
    probePort: async (port, httpPath, signal) => (await guest(signal)).jobs.probePort(port, httpPath, signal),
  };
  const files: GuestFiles = {
    async *read(path, range, signal) {
      yield* (await guest(signal)).files.read(path, range, signal);
    },
    write: async (path, content, mode, signal) => (await guest(signal)).files.write(path, content, mode, signal),
    writeMany: async (contents, signal) => (await guest(signal)).files.writeMany(contents, signal),
    stat: async (path, signal) => (await guest(signal)).files.stat(path, signal),
    list: async (path, recursive, signal) => (await guest(signal)).files.list(path, recursive, signal),
    mkdir: async (path, signal) => (await guest(signal)).files.mkdir(path, signal),
    remove: async (path, recursive, signal) => (await guest(signal)).files.remove(path, recursive, signal),
    rename: async (from, to, signal) => (await guest(signal)).files.rename(from, to, signal),
    unpack: async (path, archive, mode, signal) => (await guest(signal)).files.unpack(path, archive, mode, signal),
    async *pack(path, signal) {
      yield* (await guest(signal)).files.pack(path, signal);
    },
  };
  return {
    init: (setup, signal) => current().init(setup, signal),
    identify: (signal) => current().identify(signal),
    markReady: (signal) => current().markReady(signal),
    jobs,
    files,
  };
}
