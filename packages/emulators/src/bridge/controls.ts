import type { FaultPicker } from "./faults.ts";

/** What a chaos run needs beyond the published `Emulator`. */
export interface EmulatorControls {
  /** Asks `picker` about every request that has no injected fault. Undefined stops that. */
  pickFaults(picker: FaultPicker | undefined): void;
  /** Delivers every late request now, and resolves once the service has dealt with them and with every duplicate. */
  settle(): Promise<void>;
}

export const controlsKey: unique symbol = Symbol.for("sandport.emulator-controls");

export function controlsOf(emulator: object): EmulatorControls {
  const controls = (emulator as { [controlsKey]?: EmulatorControls })[controlsKey];
  if (!controls) throw new TypeError("Expected an emulator from startGcpEmulator or startAwsEmulator.");
  return controls;
}
