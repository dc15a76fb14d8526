// For this repository's tests and chaos runs. Nothing here is published.

export type { AwsRuntime, AwsService } from "./aws/service.ts";
export { type AwsEmulator, awsEmulatorEnv, openAwsEmulator } from "./aws/start-aws-emulator.ts";
export { AWS_SWITCHES, type AwsSwitches } from "./aws/switches.ts";
export { controlsOf, type EmulatorControls } from "./bridge/controls.ts";
export { FAULTS, type FaultPicker, seededFaults } from "./bridge/faults.ts";
export { startEmulator } from "./bridge/start-emulator.ts";
export type { Cloud as GcpCloud } from "./gcp/cloud.ts";
export { sandboxById as gcpSandbox } from "./gcp/service.ts";
export { type GcpRuntime, gcpEmulatorEnv, startGcpCloud } from "./gcp/start-gcp-emulator.ts";
export type { ContainerAnswer, GcpSwitches } from "./gcp/switches.ts";
