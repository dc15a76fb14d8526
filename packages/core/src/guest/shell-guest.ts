import { SandboxError } from "../api/sandbox-error.ts";
import type { Guest, GuestIdentity, GuestSetup } from "../driver/guest.ts";
import { randomId } from "../formats/random-id.ts";
import { encodeSetupNote } from "../formats/setup-note.ts";
import { readEnv } from "./files/read-env.ts";
import { refusal } from "./files/refusal.ts";
import { ShellFiles } from "./files/shell-files.ts";
import { parseIdentity } from "./identity.ts";
import { installer } from "./install/installer.ts";
import { runFileJob } from "./jobs/file-job.ts";
import { JobReader } from "./jobs/reader.ts";
import { ShellJobs } from "./jobs/shell-jobs.ts";
import { environmentLines } from "./jobs/spec.ts";
import { CallSlots } from "./wire/call-slots.ts";
import { Link, type ShellGuestOptions } from "./wire/link.ts";
import { quote } from "./wire/quote.ts";

/** Room in init's script for all but the guest and the environment. */
const INIT_BYTES = 4096;

/** One for each sandbox: it shares the channel among all handles, and gives each the guest of its own generation. */
export function shellGuest(options: ShellGuestOptions): (generation?: string) => Guest {
  const slots = new CallSlots(options.channel.limits.concurrentCalls);
  const guests = new Map<string | undefined, Guest>();
  const linkTo = (generation?: string): Link => new Link(options, slots, generation);
  return (generation) => {
    let guest = guests.get(generation);
    if (!guest) {
      const link = linkTo(generation);
      const reader = new JobReader(link);
      const files = new ShellFiles(link, reader);
      guest = {
        init: (setup, signal) => init(options, linkTo, setup, signal),
        identify: (signal) => linkTo().send({ operation: "identify", args: [], parse: parseIdentity }, signal),
        noteSetUp: (signal) => link.send({ operation: "setting-up", args: [], parse: () => {} }, signal),
        markReady: (signal) => markReady(link, signal),
        notePause: (signal) => leaveMark(link, "pausing", "prepare the sandbox for a pause", signal),
        readEnv: (signal) => readEnv(link, files, signal),
        hold: async (request, signal) => options.channel.hold?.(request, signal),
        jobs: new ShellJobs(link, reader),
        files,
      };
      guests.set(generation, guest);
    }
    return guest;
  };
}

async function init(
  { channel, mayUseVarTmp = false }: ShellGuestOptions,
  linkTo: (generation?: string) => Link,
  setup: GuestSetup,
  signal: AbortSignal,
): Promise<GuestIdentity> {
  const unidentified = linkTo();
  const { supersedes = "" } = setup;
  const loader = installer(unidentified, { mayUseVarTmp, supersedes });
  const environment = `${environmentLines(setup.env).join("\n")}\n`;
  const fits = Buffer.byteLength(loader.wrap(quote(environment))) + INIT_BYTES <= channel.limits.scriptBytes;
  const launched = channel.launch ? "1" : "";
  const args = [
    randomId(),
    encodeSetupNote(setup),
    channel.workdir ?? "",
    setup.ready && fits ? 1 : 0,
    launched,
    fits ? environment : "",
    supersedes,
    process.env.SANDPORT_TRACE_GUEST === "1" ? "1" : "",
  ] as const;
  const identity = await unidentified.send({ operation: "init", args, loader, parse: parseIdentity }, signal);
  if (typeof identity === "string") {
    const message = "The machine was replaced while the sandbox was being set up.";
    throw new SandboxError("SANDBOX_GONE", message, { effect: "none", sandboxId: unidentified.sandboxId });
  }
  const link = linkTo(identity.generation);
  if (launched) await link.launch(signal);
  if (fits || identity.ready || identity.token !== setup.token) return identity;
  const fail = (report: string): SandboxError => refusal("store the sandbox's env", report, { effect: "none" });
  await runFileJob(
    link,
    new JobReader(link),
    { action: "set_environment", args: [], payload: Buffer.from(environment), fail },
    signal,
  );
  if (setup.ready) await markReady(link, signal);
  return { ...identity, ready: setup.ready };
}

function markReady(link: Link, signal: AbortSignal | undefined): Promise<void> {
  return leaveMark(link, "ready", "finish setting up the sandbox", signal);
}

async function leaveMark(
  link: Link,
  operation: "ready" | "pausing",
  purpose: string,
  signal: AbortSignal | undefined,
): Promise<void> {
  const [failure] = await link.read({ operation, args: [], parse: (frames) => frames }, signal);
  if (failure) throw refusal(purpose, failure.body.toString(), { effect: "none" });
}
