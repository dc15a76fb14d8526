import type { Job, Sandbox, SandboxProvider } from "@sandport/core";
import { overriding } from "./overriding.ts";

export const SURVIVORS = "[2 of its processes could not be stopped, and may still be running.]";
export const GAP = "[Some of the output was lost.]";

const spoil = (end) => end && { ...end, truncated: true, cleanup: { ...end.cleanup, survivors: 2 } };

/** Real commands, whose endings report survivors and a gap: no process outlives SIGKILL on demand. */
export function withBadEndings(provider: SandboxProvider): SandboxProvider {
  return overriding(provider, { create: async (options) => spoiledSandbox(await provider.create(options)) });
}

function spoiledSandbox(sandbox: Sandbox): Sandbox {
  return overriding(sandbox, {
    run: async (command, options) => spoil(await sandbox.run(command, options)),
    start: async (command, options) => spoiledJob(await sandbox.start(command, options)),
    job: (id) => spoiledJob(sandbox.job(id)),
  });
}

function spoiledJob(job: Job): Job {
  return overriding(job, {
    wait: async (options) => spoil(await job.wait(options)),
    cancel: async (options) => spoil(await job.cancel(options)),
    poll: (options) => job.poll(options).then((page) => ({ ...page, end: spoil(page.end) })),
    async *output(options) {
      for await (const event of job.output(options)) yield event.type === "end" ? spoil(event) : event;
    },
  });
}
