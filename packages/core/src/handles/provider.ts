import * as z from "zod/mini";
import type { Capability } from "../api/capability.ts";
import { invalidInput, parseInput } from "../api/parse-input.ts";
import type { Sandbox } from "../api/sandbox.ts";
import type { SandboxProvider } from "../api/sandbox-provider.ts";
import * as schemas from "../api/schemas.ts";
import { requireCapability } from "../api/supports.ts";
import { decodeRef, looksLikeRef, type SandboxAddress } from "../formats/ref.ts";
import type { Backend } from "../lifecycle/backend.ts";
import { closeConnections } from "../lifecycle/connections.ts";
import { createSandbox } from "../lifecycle/create.ts";
import { type CreatePlan, planCreate } from "../lifecycle/create-plan.ts";
import { getById, getByName } from "../lifecycle/get.ts";
import { getOrCreateByName, getOrCreateByRef } from "../lifecycle/get-or-create.ts";
import { listSandboxes } from "../lifecycle/list.ts";
import { orphansOf } from "../lifecycle/orphans/orphans.ts";
import { reuseEnabled, reuseSandbox } from "../lifecycle/reuse.ts";
import { deleteSnapshot, listSnapshots } from "../lifecycle/snapshot.ts";
import { terminate } from "../lifecycle/terminate.ts";
import { openHandle } from "./handle.ts";

/** A ref would pass for an id that nothing has, so `terminate` would succeed and leave the sandbox running. */
const sandboxId = z.pipe(
  z.string("must be a string").check(z.refine((text) => !looksLikeRef(text), "is a ref: pass it to connect instead")),
  schemas.id,
);
const nameKey = z.strictObject({ name: schemas.freeText }, "must be an id or { name }");
const nameOrRefKey = z.strictObject(
  { name: z.optional(schemas.freeText), ref: z.nullish(z.string("must be a sandbox's ref")) },
  "must be { name } or { ref }",
);

export function parseKey(key: object): z.infer<typeof nameOrRefKey> {
  const { name, ref } = parseInput(nameOrRefKey, key, "key");
  if (name === undefined ? !("ref" in key) : typeof ref === "string") {
    throw invalidInput("key must have exactly one of name and ref.");
  }
  return { name, ref };
}

/** Every method is here at run time; one that the driver lacks throws UNSUPPORTED. */
export function createProvider(backend: Backend): SandboxProvider<Capability> {
  async function close(): Promise<void> {
    orphansOf(backend).close();
    await closeConnections(backend);
    await backend.driver.close?.();
  }

  async function open(address: SandboxAddress): Promise<Sandbox<Capability>> {
    return openHandle(backend, address, { place: await backend.place(undefined) });
  }

  async function planKeyedCreate(options: unknown): Promise<CreatePlan> {
    const plan = await planCreate(backend, options, open);
    if (plan.reuse) throw invalidInput("options.reuse is for create: getOrCreate already reuses, by its key.");
    return plan;
  }

  return {
    name: backend.name,
    capabilities: backend.capabilities as Record<Capability, true>,
    traits: backend.traits,

    async create(options) {
      const plan = await planCreate(backend, options, open);
      const place = await backend.place(plan.signal);
      if (plan.reuse && reuseEnabled()) return openHandle(backend, await reuseSandbox(backend, plan), { place });
      return openHandle(backend, await createSandbox(backend, plan), { place, owned: true });
    },

    async get(key, options) {
      const signal = schemas.signalOf(options);
      const found =
        typeof key === "string"
          ? await getById(backend, parseInput(sandboxId, key, "id"), signal)
          : await getByName(backend, parseInput(nameKey, key, "key").name, signal);
      return found && openHandle(backend, found, { place: await backend.place(signal) });
    },

    async getOrCreate(key, options) {
      const { name, ref } = parseKey(key);
      const saved = typeof ref === "string" ? decodeRef(ref, backend.name) : undefined;
      const plan = await planKeyedCreate(options);
      await backend.checkPlace("ref", saved?.place, plan.signal);
      const place = await backend.place(plan.signal);
      const { found, created } =
        name === undefined
          ? await getOrCreateByRef(backend, saved?.address, plan)
          : await getOrCreateByName(backend, name, plan);
      return { sandbox: openHandle(backend, found, { place }), created };
    },

    connect(ref) {
      const { address, place } = decodeRef(ref, backend.name);
      return openHandle(backend, address, { place });
    },

    terminate: async (id, options) => terminate(backend, parseInput(sandboxId, id, "id"), schemas.signalOf(options)),

    async list(options) {
      requireCapability(backend, "list", "list()");
      return listSandboxes(backend, options);
    },

    async listSnapshots(options) {
      requireCapability(backend, "snapshots", "listSnapshots()");
      return listSnapshots(backend, schemas.signalOf(options));
    },

    async deleteSnapshot(snapshot, options) {
      requireCapability(backend, "snapshots", "deleteSnapshot()");
      await deleteSnapshot(backend, snapshot, schemas.signalOf(options));
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}
