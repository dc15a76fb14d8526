export { startAwsEmulator } from "./aws/start-aws-emulator.ts";
export type { Emulator, EmulatorOptions } from "./bridge/emulator.ts";
export type { Fault } from "./bridge/faults.ts";
export { startGcpEmulator } from "./gcp/start-gcp-emulator.ts";
