import { canStartMachines, startMachine } from "../../conformance/src/targets/bare/machine.ts";
import { bare } from "../../conformance/src/targets/bare/provider.ts";

export const canStart = canStartMachines();
/** The folder of a bare machine's generation. */
export const STATE = "/var/tmp/.sandport-bare/*";

/** One machine with a disk of 8 MiB, which every create of the provider gets. */
export async function bareMachine(options = {}) {
  const machine = await startMachine(8);
  return {
    provider: bare({ machines: new Map(), boot: async () => machine, ...options }),
    /** Runs a script beside the guest. */
    shell: async (script) => (await machine.run(script)).toString(),
    [Symbol.asyncDispose]: async () => machine.stop(),
  };
}
