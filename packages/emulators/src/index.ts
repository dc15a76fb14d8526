export type { Emulator, EmulatorOptions } from "./bridge/emulator.ts";
export type { Fault } from "./bridge/faults.ts";
