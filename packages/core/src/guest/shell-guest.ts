import type { Channel } from "../drivers/channel.ts";
import type { DriverContext } from "../drivers/driver-context.ts";
import { SandboxError } from "../errors/sandbox-error.ts";
import type { SandboxState } from "../sandbox/sandbox.ts";
import { refusal } from "./files/refusal.ts";
import { ShellFiles } from "./files/shell-files.ts";
import type { Guest, GuestIdentity, GuestSetup } from "./guest.ts";
import { encodeSetup, installer, parseIdentity } from "./identity.ts";
import { runFileJob } from "./jobs/file-job.ts";
import { JobReader } from "./jobs/reader.ts";
import { ShellJobs } from "./jobs/shell-jobs.ts";
import { environmentLines } from "./jobs/spec.ts";
import { CallSlots } from "./wire/call-slots.ts";
import { Link } from "./wire/link.ts";
import { quote } from "./wire/quote.ts";
import { randomId } from "./wire/random-id.ts";

export interface ShellGuestOptions {
  readonly id: string;
  readonly providerName: string;
  readonly context: DriverContext;
  readonly channel: Channel;
  /**
   * Asks the backend, once, when a failure may mean that the sandbox has ended or is paused. Undefined where the backend
   * cannot tell, so that the channel's word stands.
   */
  readonly lookUp: ((signal: AbortSignal | undefined) => Promise<SandboxState>) | undefined;
  /** A call for a generation found a machine with no guest. The call fails as SANDBOX_GONE once this has settled. */
  onBlank?(): Promise<void>;
}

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
      guest = {
        init: (setup, signal) => init(options.channel, linkTo, setup, signal),
        identify: (signal) => linkTo().send({ operation: "identify", args: [], parse: parseIdentity }, signal),
        markReady: (signal) => markReady(link, signal),
        jobs: new ShellJobs(link, reader),
        files: new ShellFiles(link, reader),
      };
      guests.set(generation, guest);
    }
    return guest;
  };
}

async function init(
  channel: Channel,
  linkTo: (generation?: string) => Link,
  setup: GuestSetup,
  signal: AbortSignal,
): Promise<GuestIdentity> {
  const probe = linkTo();
  const loader = installer(probe.home);
  const environment = `${environmentLines(setup.env).join("\n")}\n`;
  const fits = Buffer.byteLength(loader.wrap(quote(environment))) + INIT_BYTES <= channel.limits.scriptBytes;
  const launched = channel.launch ? "1" : "";
  const args = [
    randomId(),
    encodeSetup(setup),
    channel.workdir ?? "",
    Number(setup.ready && fits),
    launched,
    fits ? environment : "",
    setup.supersedes ?? "",
  ];
  const identity = await probe.send({ operation: "init", args, loader, parse: parseIdentity }, signal);
  if (typeof identity === "string") {
    const message = "The machine was replaced while the sandbox was being set up.";
    throw new SandboxError("SANDBOX_GONE", message, { effect: "none", sandboxId: probe.sandboxId });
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

async function markReady(link: Link, signal: AbortSignal | undefined): Promise<void> {
  const [failure] = await link.read({ operation: "ready", args: [], parse: (frames) => frames }, signal);
  if (failure) throw refusal("finish setting up the sandbox", failure.body.toString(), { effect: "none" });
}
