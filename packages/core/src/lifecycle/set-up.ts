import { amend, asSandboxError } from "../api/sandbox-error.ts";
import { createFiles } from "../files/sandbox-files.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Connection } from "./connections.ts";
import { copyWorkdir } from "./copy-source.ts";
import type { CreatePlan } from "./create-plan.ts";
import { OnCreateFailed, runOnCreate } from "./on-create.ts";
import { launchWorkload, resolveWorkload } from "./workload.ts";

/**
 * Puts the files in place, runs `onCreate` and starts the workload, and only then lets `getOrCreate` hand the sandbox to
 * others. An error's `effect` says whether any of the caller's code may have run.
 */
export async function setUp(connection: Connection, address: SandboxAddress, plan: CreatePlan): Promise<void> {
  const { backend } = connection;
  const { from, files, onCreate, signal } = plan;
  const guest = connection.guest(address.generation);
  let called = false;
  let launched = false;
  try {
    if (from) await copyWorkdir(from, createFiles(guest.files), signal);
    if (Object.keys(files).length > 0) await createFiles(guest.files).writeMany(files, { signal });
    const workload = await resolveWorkload(backend, address.id, plan);
    if (onCreate) {
      called = true;
      await runOnCreate(onCreate, address, signal);
    }
    if (workload) {
      await backend.driver.beforeWorkload(address, workload, signal);
      launched = true;
      await launchWorkload(backend, address, workload, signal);
    }
    await guest.markReady(signal);
  } catch (error) {
    if (error instanceof OnCreateFailed) throw error;
    const failure = asSandboxError(error);
    const ran = called || (launched && failure.code !== "COMMAND_NOT_FOUND");
    throw amend(failure, { effect: ran ? "applied" : "none" });
  }
}
