import * as z from "zod/mini";
import { createSandbox } from "../lifecycle/create.ts";
import { type CreatePlan, planCreate } from "../lifecycle/create-plan.ts";
import { getById, getByName } from "../lifecycle/get.ts";
import { getOrCreateByName, getOrCreateByRef } from "../lifecycle/get-or-create.ts";
import { listSandboxes } from "../lifecycle/list.ts";
import { reuseEnabled, reuseSandbox } from "../lifecycle/reuse.ts";
import { deleteSnapshot } from "../lifecycle/snapshot.ts";
import { terminate } from "../lifecycle/terminate.ts";
import { openHandle } from "../sandbox/handle.ts";
import { decodeRef, looksLikeRef } from "../sandbox/ref.ts";
import { invalidInput, parseInput } from "../validation/parse-input.ts";
import * as schemas from "../validation/schemas.ts";
import type { Backend } from "./backend.ts";
import type { Capability } from "./capability.ts";
import type { SandboxProvider } from "./sandbox-provider.ts";
import { requireCapability } from "./supports.ts";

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

/** Every method is here at run time; one that the driver lacks throws UNSUPPORTED. */
export function createProvider(backend: Backend): SandboxProvider<Capability> {
  async function close(): Promise<void> {
    await backend.connections.closeAll();
    await backend.driver.close?.();
  }

  async function planKeyedCreate(options: unknown): Promise<CreatePlan> {
    const plan = await planCreate(backend, options);
    if (plan.reuse) throw invalidInput("options.reuse is for create: getOrCreate already reuses, by its key.");
    return plan;
  }

  return {
    name: backend.name,
    capabilities: backend.capabilities as Record<Capability, true>,
    traits: backend.traits,

    async create(options) {
      const plan = await planCreate(backend, options);
      if (plan.reuse && reuseEnabled()) return openHandle(backend, await reuseSandbox(backend, plan));
      return openHandle(backend, await createSandbox(backend, plan), { owned: true });
    },

    async get(key, options) {
      const signal = schemas.signalOf(options);
      const found =
        typeof key === "string"
          ? await getById(backend, parseInput(sandboxId, key, "id"), signal)
          : await getByName(backend, parseInput(nameKey, key, "key").name, signal);
      return found && openHandle(backend, found);
    },

    async getOrCreate(key, options) {
      const { name, ref } = parseInput(nameOrRefKey, key, "key");
      if (name === undefined ? !("ref" in key) : typeof ref === "string") {
        throw invalidInput("key must have exactly one of name and ref.");
      }
      const saved = typeof ref === "string" ? decodeRef(ref, backend.name) : undefined;
      const plan = await planKeyedCreate(options);
      const { found, created } =
        name === undefined
          ? await getOrCreateByRef(backend, saved, plan)
          : await getOrCreateByName(backend, name, plan);
      return { sandbox: openHandle(backend, found), created };
    },

    connect: (ref) => openHandle(backend, decodeRef(ref, backend.name)),

    terminate: async (id, options) => terminate(backend, parseInput(sandboxId, id, "id"), schemas.signalOf(options)),

    async list(options) {
      requireCapability(backend, "list", "list()");
      return listSandboxes(backend, schemas.signalOf(options));
    },

    async deleteSnapshot(snapshot, options) {
      requireCapability(backend, "snapshots", "deleteSnapshot()");
      await deleteSnapshot(backend, snapshot, schemas.signalOf(options));
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}
