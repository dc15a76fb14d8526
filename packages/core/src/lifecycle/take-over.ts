// What `getOrCreate` does with a name whose sandbox cannot be handed out as it is.
import type { FileInfo } from "../api/files.ts";
import { amend, asSandboxError, SandboxError } from "../api/sandbox-error.ts";
import type { SandboxRecord } from "../driver/driver.ts";
import type { Guest, GuestIdentity } from "../driver/guest.ts";
import { newToken } from "../formats/label.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "./backend.ts";
import { connectionTo } from "./connections.ts";
import { envOf } from "./copy-source.ts";
import { NameTaken } from "./create.ts";
import { type CreatePlan, isOpenEnded } from "./create-plan.ts";
import { withHeartbeat } from "./heartbeat.ts";
import { initGuest } from "./init-guest.ts";
import { tokenOf } from "./list.ts";
import { reportedError } from "./on-create.ts";
import { undoCreate } from "./send-create.ts";
import { setUp } from "./set-up.ts";
import { terminate } from "./terminate.ts";

export interface Obtained {
  readonly found: SandboxAddress;
  readonly created: boolean;
}

export interface Holder {
  readonly name: string;
  readonly record: SandboxRecord;
  /** Absent where the machine is blank. */
  readonly identity?: GuestIdentity | undefined;
}

/** True of an unfinished sandbox whose `init` was its create's own. One that was being set up again has had users. */
export function wasNeverHandedOut(backend: Backend, record: SandboxRecord, identity: GuestIdentity): boolean {
  return (tokenOf(backend, record) ?? identity.token) === identity.token;
}

/** Frees the name of a sandbox that its creator left half set up. */
export async function removeAbandoned(backend: Backend, holder: Holder, plan: CreatePlan): Promise<void> {
  const { id } = holder.record;
  // Its successor will have the same id, so only one caller may delete it.
  if (backend.driver.isShared(id)) await claimMachine(backend, holder, plan);
  await terminate(backend, id, plan.signal);
  backend.warn("getOrCreate", id, `Sandbox ${id} was deleted, since its creator died half way through setting it up.`);
}

/**
 * Makes a running machine a sandbox again, under a new generation. Either its guest has lost its records, or its creator
 * died before it had any. So it may hold someone's work. If it does, it is never deleted, and nothing is overwritten.
 */
export async function setUpAgain(backend: Backend, holder: Holder, plan: CreatePlan): Promise<Obtained> {
  const { id } = holder.record;
  const connection = connectionTo(backend, id);
  const found = await claimMachine(backend, holder, { ...plan, env: await envOf(plan) });
  const guest = connection.guest(found.generation);
  let unused = false;
  const finish = async (): Promise<Obtained> => {
    const { used, files } = await takeStock(guest, holder.record, found.workdir, plan);
    unused = !used;
    const message = used
      ? `Sandbox ${id} had lost sandport's records, and was set up again. Its files are kept, but it knows no earlier job or idempotency key.`
      : `Sandbox ${id} was running with none of sandport's records, and was set up as a new one.`;
    backend.warn("getOrCreate", id, message);
    const steps = used ? { ...plan, files, from: undefined, onCreate: undefined } : plan;
    await setUp(connection, found, steps).catch(async (error: unknown) => {
      // The earlier workload may still hold its port, and that must not keep anyone from their files.
      if (!used || !SandboxError.is(error, "WAIT_FAILED")) throw error;
      backend.warn("getOrCreate", id, 'The workload did not get ready again. See job("workload").');
      await guest.markReady(plan.signal);
    });
    return { found, created: !used };
  };
  return withHeartbeat(guest, finish).catch(async (error: unknown) => {
    const failure = asSandboxError(error);
    // The next caller would take half of a set-up for someone's work, and skip the rest.
    if (unused && isOpenEnded(plan)) throw reportedError(failure, await undoCreate(connection, failure, "applied"));
    throw amend(failure, { effect: "applied", sandboxId: id });
  });
}

/** Of all who try at once, one gets the machine. */
async function claimMachine(backend: Backend, holder: Holder, plan: CreatePlan): Promise<SandboxAddress> {
  const { name, record, identity: before } = holder;
  const { id, createdAt = new Date() } = record;
  const expiresAt = record.expiresAt ?? before?.expiresAt ?? new Date(createdAt.getTime() + plan.machine.ttlMs);
  const withheld = isOpenEnded(plan) || undefined;
  const setup = {
    token: newToken(),
    name,
    env: plan.env,
    expiresAt,
    ready: false,
    withheld,
    supersedes: before?.generation,
  };
  const { token, generation, workdir } = await initGuest(backend, id, setup, { signal: plan.signal });
  if (token !== setup.token) throw new NameTaken();
  return { id, generation, workdir, expiresAt };
}

/** Whether anyone has worked in the machine, and which of the plan's files can go in without replacing their work. */
async function takeStock(
  guest: Guest,
  { createdAt }: SandboxRecord,
  workdir: string,
  { files, signal }: CreatePlan,
): Promise<{ used: boolean; files: CreatePlan["files"] }> {
  // What came with the image is older than the machine. Some filesystems keep only whole seconds.
  const bornMs = Math.floor((createdAt?.getTime() ?? 0) / 1000) * 1000;
  const isNewer = ({ modifiedAt }: FileInfo): boolean => modifiedAt.getTime() >= bornMs;
  const entries = Object.entries(files);
  const present = await Promise.all(entries.map(([path]) => guest.files.stat(path, signal)));
  // A folder too large or too private to list counts as used.
  const showsWork = (recursive: boolean): Promise<boolean> =>
    guest.files.list(workdir, recursive, signal).then(
      (listed) => listed.some(isNewer),
      () => true,
    );
  const used = present.some((info) => info && isNewer(info)) || (await showsWork(false)) || (await showsWork(true));
  return { used, files: Object.fromEntries(entries.filter((_, index) => !(used && present[index]))) };
}
