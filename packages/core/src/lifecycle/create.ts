import { amend, asSandboxError, SandboxError, throwIfAborted } from "../api/sandbox-error.ts";
import { withDeadline } from "../delivery/deadline.ts";
import type { SandboxRecord, SandboxSpec } from "../driver/driver.ts";
import type { GuestIdentity } from "../driver/guest.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import { identifyGuest } from "./ask-guest.ts";
import type { Backend } from "./backend.ts";
import { type Connection, connectionTo } from "./connections.ts";
import { envOf } from "./copy-source.ts";
import { type CreatePlan, isOpenEnded, specFor } from "./create-plan.ts";
import { withHeartbeat } from "./heartbeat.ts";
import { initGuest } from "./init-guest.ts";
import { reportedError } from "./on-create.ts";
import { orphansOf } from "./orphans/orphans.ts";
import { sendCreate, undoCreate } from "./send-create.ts";
import { setUp } from "./set-up.ts";
import { discard } from "./terminate.ts";

/** Another create won the name. */
export class NameTaken extends Error {}

export interface Contender extends SandboxRecord {
  /** Its guest cannot hold others off, so being ready says nothing about who has won. */
  readonly readyFromStart: boolean;
}

export interface Claim {
  readonly name: string;
  /** Where the backend lets two creates take one name: whether this one has to give way to another. */
  readonly isOutranked?: ((own: Contender) => Promise<boolean>) | undefined;
}

/** Makes a sandbox and sets it up, or deletes what it made. */
export async function createSandbox(backend: Backend, plan: CreatePlan, claim?: Claim): Promise<SandboxAddress> {
  const { driver, budgets } = backend;
  const { signal } = plan;
  const name = claim?.name;
  const spec = specFor(backend, plan, name);
  const { token } = spec;
  const env = await envOf(plan);
  await prepare(backend, spec, signal);

  const endsAt = performance.now() + budgets.readyMs;
  const expiry = new Date(Date.now() + spec.ttlMs);
  const made = await sendCreate(backend, spec, signal).catch((error: unknown) => {
    const taken = claim && backend.traits.atomicNames && SandboxError.is(error, "CONFLICT");
    throw taken ? new NameTaken() : error;
  });
  const { id, expiresAt = expiry } = made;
  const connection = connectionTo(backend, id);
  const withheld = isOpenEnded(plan) || undefined;
  const ready = !(withheld || plan.workload || Object.keys(plan.files).length > 0 || claim?.isOutranked);

  let identity: GuestIdentity;
  try {
    if (made.failure) throw made.failure;
    await boot(backend, id, signal);
    const budgetMs = endsAt - performance.now();
    identity = await initGuest(
      backend,
      id,
      { token, name, env, expiresAt, ready, withheld },
      { budgetMs, signal, made },
    );
  } catch (error) {
    await driver.afterCreate(id, token);
    if (driver.isShared(id)) throw amend(asSandboxError(error), { effect: "unknown", sandboxId: id });
    throw await abandon(connection, spec, amend(asSandboxError(error), { effect: "none" }));
  }
  await driver.afterCreate(id, token);
  if (claim && isAnothers(identity, token)) throw new NameTaken();

  const address: SandboxAddress = { id, generation: identity.generation, workdir: identity.workdir, expiresAt };
  if (ready) return address;
  const isOutranked = async (): Promise<boolean> =>
    claim?.isOutranked?.({ ...made, label: spec.label, readyFromStart: identity.ready }) ?? false;
  /** Says whether the name stays this sandbox's. */
  const finish = async (): Promise<boolean> => {
    if (!identity.ready && (await isOutranked())) return false;
    await setUp(connection, address, plan);
    // A guest that is ready from the start cannot hold others off, so they may be using it by now.
    return !(identity.ready && (await isOutranked()));
  };
  const finishing = claim || withheld ? withHeartbeat(connection.guest(identity.generation), finish) : finish();
  const kept = await finishing.catch(async (error: unknown) => {
    throw await abandon(connection, spec, asSandboxError(error));
  });
  if (kept) return address;
  if (!identity.ready) await discard(backend, id);
  throw new NameTaken();
}

/** Undoes a failed create, unless it was silent for so long that another caller has taken its machine over. */
async function abandon(connection: Connection, spec: SandboxSpec, error: SandboxError): Promise<unknown> {
  const { backend, id } = connection;
  if (spec.nameKey !== undefined) {
    const identity = await identifyGuest(backend, id, 0, undefined).catch(() => undefined);
    if (typeof identity === "object" && isAnothers(identity, spec.token)) return new NameTaken();
  }
  const undone = await undoCreate(connection, error, error.effect === "applied" ? "applied" : "none");
  orphansOf(backend).noteFailure(spec, undone);
  return reportedError(error, undone);
}

/** The first `init` decides whose a machine is. */
function isAnothers(identity: GuestIdentity, token: string): boolean {
  return identity.token !== undefined && identity.token !== token;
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

async function boot(backend: Backend, id: string, signal: AbortSignal | undefined): Promise<void> {
  const { driver } = backend;
  if (!driver.boot) return;
  await backend.repeat({ operation: "boot", sandboxId: id, signal }, async (deadline) => driver.boot?.(id, deadline));
}
