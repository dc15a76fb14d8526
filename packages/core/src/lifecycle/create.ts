import { withDeadline } from "../delivery/deadline.ts";
import type { SandboxRecord, SandboxSpec } from "../drivers/driver.ts";
import { amend, asSandboxError, SandboxError, throwIfAborted } from "../errors/sandbox-error.ts";
import { createFiles } from "../files/sandbox-files.ts";
import type { GuestIdentity, GuestSetup } from "../guest/guest.ts";
import type { Backend } from "../provider/backend.ts";
import type { Connection } from "../sandbox/connections.ts";
import type { SandboxAddress } from "../sandbox/ref.ts";
import { type CreatePlan, specFor } from "./create-plan.ts";
import { probe } from "./probe.ts";
import { discardTwins, sendCreate, undoCreate } from "./send-create.ts";
import { unreachableError } from "./state-errors.ts";
import { launchWorkload, resolveWorkload } from "./workload.ts";
import { noteWorkload } from "./workload-record.ts";

/** Another create won the name. Nothing of this one is left. */
export class NameTaken extends Error {}

/** Makes a sandbox and sets it up, or deletes what it made. */
export async function createSandbox(backend: Backend, plan: CreatePlan, name?: string): Promise<SandboxAddress> {
  const { driver, budgets } = backend;
  const { signal } = plan;
  const spec = specFor(backend, plan, name);
  await prepare(backend, spec, signal);

  const endsAt = performance.now() + budgets.readyMs;
  const expiry = new Date(Date.now() + spec.ttlMs);
  const record = await sendCreate(backend, spec, signal).catch((error: unknown) => {
    const taken = name !== undefined && backend.traits.atomicNames && SandboxError.is(error, "CONFLICT");
    throw taken ? new NameTaken() : error;
  });
  const { id, expiresAt = expiry } = record;
  const connection = backend.connections.open(id);
  const ready = plan.workload === undefined && Object.keys(plan.files).length === 0;
  const setup: GuestSetup = { token: spec.token, name, env: plan.env, expiresAt, ready };

  // Where the id comes from the name, racing creates share one machine, and only `init` says whose it is.
  const contested = driver.bootsOnCall?.idComesFromName(id) ?? false;
  // As late as can be, since some backends list a sandbox only once it is made. An abort does not skip it.
  const dropTwins = async (): Promise<unknown> => driver.mayMakeTwins && discardTwins(backend, spec.token, id);
  let identity: GuestIdentity;
  try {
    await boot(backend, record, signal);
    identity = await initGuest(backend, id, setup, endsAt - performance.now(), signal);
  } catch (error) {
    await dropTwins();
    if (contested) throw amend(asSandboxError(error), { effect: "unknown", sandboxId: id });
    throw await undoCreate(connection, asSandboxError(error));
  }
  await dropTwins();
  if (contested && identity.token !== spec.token) throw new NameTaken();

  const address: SandboxAddress = { id, generation: identity.generation, workdir: identity.workdir, expiresAt };
  if (!ready) await furnish(connection, address, plan);
  return address;
}

/** Probes a new or restarted machine until its guest answers. */
export async function initGuest(
  backend: Backend,
  id: string,
  setup: GuestSetup,
  budgetMs: number,
  signal: AbortSignal | undefined,
): Promise<GuestIdentity> {
  try {
    return await probe(backend, { operation: "init", id, budgetMs, signal }, (guest, deadline) =>
      guest.init(setup, deadline),
    );
  } catch (error) {
    const failure = asSandboxError(error);
    const cause = failure.cause ?? failure;
    if (failure.code === "SANDBOX_GONE") throw unreachableError(id, "ended before it answered.", cause);
    if (!failure.retryable) throw failure;
    const problem = `did not answer within readyMs (${backend.budgets.readyMs} ms). The last probe: ${failure.message}`;
    throw unreachableError(id, problem, cause);
  }
}

async function prepare({ driver }: Backend, spec: SandboxSpec, signal: AbortSignal | undefined): Promise<void> {
  throwIfAborted(signal);
  if (!driver.prepare) return;
  try {
    await withDeadline("prepare", Number.POSITIVE_INFINITY, signal, async (abort) => driver.prepare?.(spec, abort));
  } catch (error) {
    throw amend(asSandboxError(error), { effect: "none" });
  }
}

async function boot(backend: Backend, { id }: SandboxRecord, signal: AbortSignal | undefined): Promise<void> {
  const { driver } = backend;
  if (!driver.boot) return;
  await backend.repeat({ operation: "boot", sandboxId: id, signal }, async (deadline) => driver.boot?.(id, deadline));
}

/** Puts the files and the workload in place, and only then lets `getOrCreate` hand the sandbox to others. */
async function furnish(connection: Connection, address: SandboxAddress, plan: CreatePlan): Promise<void> {
  const { backend } = connection;
  const { files, signal } = plan;
  const guest = connection.guest(address.generation);
  let effect: "none" | "applied" = "none";
  try {
    if (Object.keys(files).length > 0) await createFiles(guest.files).writeMany(files, { signal });
    const workload = await resolveWorkload(backend, address.id, plan);
    if (workload) {
      if (backend.traits.snapshotRestartsWorkload) await noteWorkload(backend, address, workload, signal);
      effect = "applied";
      await launchWorkload(backend, address, workload, signal);
    }
    await guest.markReady(signal);
  } catch (error) {
    const failure = asSandboxError(error);
    throw await undoCreate(connection, failure, failure.code === "COMMAND_NOT_FOUND" ? "none" : effect);
  }
}
